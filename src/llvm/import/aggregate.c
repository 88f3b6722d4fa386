// The instructions that take aggregates as well as single values.
//
// The tied terms of a value stand for its first use as a whole. In any other, a source that keeps
// them can do less than it really may and a target without them more, so a proof still holds.
#include "llvm/import/importer.h"

static TermId tied_field(const Fields *fields, uint32_t i) {
    return fields->ties ? fields->tied[i] : fields->at[i];
}

TermId tie_operand(Importer *importer, Fields *fields, TermId operand) {
    fields->ties |= (uint64_t)1 << importer->tie_count++ % 64;
    const Term term = graph_term(importer->graph, operand);
    // An `imm` of 0 is for require_settled.
    return term.op == OP_CONST ? operand
                               : add_term(importer, (Term){.op = OP_SETTLE,
                                                           .imm = 1,
                                                           .type = term.type,
                                                           .arity = 1,
                                                           .operands = {operand}});
}

Fields fields_when(const Importer *importer, TermId condition, Fields if_true, Fields if_false) {
    Fields result = {.count = if_true.count, .ties = if_true.ties | if_false.ties};
    for (uint32_t i = 0; i < result.count; i++) {
        result.at[i] = when(importer, condition, if_true.at[i], if_false.at[i]);
        result.tied[i] =
            when(importer, condition, tied_field(&if_true, i), tied_field(&if_false, i));
    }
    return result;
}

static bool has_frozen_part(const Importer *importer, const Fields *value) {
    g_autoptr(GArray) order = graph_order(importer->graph, value->at, value->count);
    for (guint i = 0; i < order->len; i++)
        if (term_chooses(&importer->graph->terms[id_at(order, i)]))
            return true;
    return false;
}

Fields use_whole(Importer *importer, Fields value, bool is_observed) {
    Interface *interface = importer->interface;
    const bool in_source = importer->side == SIDE_SOURCE;
    if (in_source && is_observed && value.count > 1)
        interface->shows_frozen_aggregate |= has_frozen_part(importer, &value);
    // A settled target would pass for a frozen one.
    const bool is_exact =
        !(value.ties & importer->used_ties) && !(is_observed && interface->shows_frozen_aggregate);
    if (value.ties && !is_exact)
        doubt(importer, "the two differ unless the undef parts of an aggregate go together, and "
                        "here that is not modelled");
    for (uint32_t i = 0; i < value.count && (in_source || is_exact); i++)
        value.at[i] = tied_field(&value, i);
    importer->used_ties |= value.ties;
    value.ties = 0;
    return value;
}

static uint32_t first_field(Importer *importer, LLVMValueRef access) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(access, 0));
    uint32_t first = 0;
    for (unsigned depth = 0; depth < LLVMGetNumIndices(access); depth++) {
        LLVMTypeRef outer = type;
        for (unsigned i = 0; i <= LLVMGetIndices(access)[depth]; i++) {
            first += i > 0 ? fields_filled(importer, type, OP_POISON).count : 0;
            type = LLVMGetTypeKind(outer) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(outer, i)
                                                                : LLVMGetElementType(outer);
        }
    }
    return first;
}

Fields import_field_access(Importer *importer, LLVMValueRef instruction, bool inserts) {
    const Fields whole = import_fields(importer, LLVMGetOperand(instruction, 0));
    const Fields part = inserts ? import_fields(importer, LLVMGetOperand(instruction, 1))
                                : fields_filled(importer, LLVMTypeOf(instruction), OP_POISON);
    if (whole.ties & part.ties)
        refuse(importer, "an aggregate that holds another twice");
    if (is_refused(importer))
        return (Fields){0};
    const uint32_t first = first_field(importer, instruction);
    Fields result = {.count = inserts ? whole.count : part.count};
    result.ties = result.count > 1 ? whole.ties | part.ties : 0;
    for (uint32_t i = 0; i < result.count; i++) {
        const bool is_new = inserts && i >= first && i < first + part.count;
        const uint32_t place = is_new ? i - first : inserts ? i : first + i;
        result.at[i] = (is_new ? &part : &whole)->at[place];
        result.tied[i] = tied_field(is_new ? &part : &whole, place);
    }
    return result;
}

Fields import_select(Importer *importer, LLVMValueRef select) {
    const TermId condition = import_operand(importer, select, 0);
    const Fields first = import_fields(importer, LLVMGetOperand(select, 1));
    const Fields second = import_fields(importer, LLVMGetOperand(select, 2));
    Fields result = {.count = first.count, .ties = first.ties | second.ties};
    const TermId shared = result.count > 1 ? tie_operand(importer, &result, condition) : condition;
    for (uint32_t i = 0; i < result.count; i++) {
        result.at[i] = graph_select(importer->graph, condition, first.at[i], second.at[i]);
        result.tied[i] =
            graph_select(importer->graph, shared, tied_field(&first, i), tied_field(&second, i));
    }
    return apply_fast_math(importer, select, result);
}

Fields import_freeze(Importer *importer, LLVMValueRef freeze) {
    Fields value = use_whole(importer, import_fields(importer, LLVMGetOperand(freeze, 0)), false);
    for (uint32_t i = 0; i < value.count; i++)
        value.at[i] = add_term(importer, (Term){.op = OP_FREEZE,
                                                .type = graph_type(importer->graph, value.at[i]),
                                                .arity = 1,
                                                .operands = {value.at[i]}});
    return value;
}

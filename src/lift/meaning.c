// Turns the meaning of a form into terms over the values of its operands.
#include "lift/lifter.h"

#include "ir/copy.h"
#include "ir/value.h"
#include "lift/predicate.h"
#include "target/intrinsic.h"

#include <string.h>

typedef struct {
    Lifter *lifter;
    Issue *issue;
    const Match *match;
    Copier *copier;
    TermId *lines;                    // of the meaning, in the copier's own graph
    TermId inners[MAX_FORM_OPERANDS]; // each is run once, as it may advance a register
} Run;

static TermId run_form(Lifter *lifter, Issue *issue, const Match *match);

static Type t_of(const Run *run) {
    return type_at_vscale(run->match->form->t, run->lifter->lifted->isa->vscale);
}

// ---- Operands

static bool is_predicate(const Run *run, Register index) {
    const Isa *isa = run->lifter->lifted->isa;
    return index != ZERO_REGISTER && isa_file_of(isa, index) == &isa->files[FILE_MASKS];
}

static TermId read_registers(const Run *run, const Operand *operand, Type type) {
    Graph *graph = run->lifter->graph;
    const uint32_t size = type_byte_count(type) / operand->register_count;
    TermId whole = issue_read(run->issue, operand->registers[0], operand->is_new);
    if (is_predicate(run, operand->registers[0]) && type.bits == 1)
        whole = predicate_lanes(graph, whole, type.lanes);
    if (operand->register_count > 1)
        whole = piece_of(graph, whole, 0, type_vector(size, 8));
    for (uint32_t i = 1; i < operand->register_count; i++)
        whole = piece_put(graph, whole, i * size,
                          piece_of(graph, issue_read(run->issue, operand->registers[i], false), 0,
                                   type_vector(size, 8)));
    return restated(run->lifter, piece_of(graph, whole, 0, type));
}

// An instruction holds only floats that are normal, and exact at every width.
static Bits float_of_width(uint64_t bits, uint32_t width) {
    const uint32_t fraction = float_fraction_bits(width);
    const uint64_t magnitude = bits & (uint64_t)bits_mask(63);
    const Bits rebias = (bits_mask(10) - bits_mask(width - fraction - 2)) << fraction;
    return (magnitude ? (magnitude >> (float_fraction_bits(64) - fraction)) - rebias : 0) |
           (bits == magnitude ? 0 : bits_sign(width));
}

static TermId read_operand(Run *run, const Operand *operand, Type type) {
    Graph *graph = run->lifter->graph;
    TermId *inner = &run->inners[operand - run->match->operands];
    if (operand->inner && *inner == NO_TERM)
        *inner = run_form(run->lifter, run->issue, operand->inner);
    if (operand->inner)
        return *inner;
    if (operand->register_count > 0)
        return read_registers(run, operand, type);
    if (!operand->symbol)
        return graph_const(graph, type,
                           g_str_equal(operand->name, "CF")
                               ? float_of_width(operand->number, type.bits)
                               : operand->number);
    const Term sum = {.op = OP_ADD,
                      .type = type,
                      .arity = 2,
                      .operands = {symbol_address(run->lifter, operand->symbol),
                                   graph_const(graph, type, operand->number)}};
    return add_address_step(run->lifter, sum);
}

static bool defines(const Line *line, const char *name) {
    return g_str_has_prefix(line->text, name) && line->text[strlen(name)] == ' ';
}

// Of an operand, a line or a register. What the syntax leaves out is zero.
static TermId value_named(Run *run, const char *name, Type type) {
    Graph *graph = run->lifter->graph;
    const Stanza meaning = run->match->form->meaning;
    for (size_t i = 0; i < meaning.count; i++)
        if (defines(&meaning.lines[i], name))
            return copier_copy(run->copier, run->lines[i]);
    const Operand *operand = match_operand(run->match, name);
    const Register fixed = isa_register_named(run->lifter->lifted->isa, name + 1);
    return piece_of(graph,
                    operand                ? read_operand(run, operand, type)
                    : fixed != NO_REGISTER ? issue_read(run->issue, fixed, false)
                                           : graph_const(graph, type, 0),
                    0, type);
}

static uint32_t alignment_for(const Run *run, uint32_t size) {
    const Form *form = run->match->form;
    if (form->alignment != ALIGNMENT_ANY)
        return size;
    return !run->lifter->lifted->has_strict_alignment ? 1 : form->element ? form->element : size;
}

// For each byte. A predicate has a lane for each lane of one register.
static TermId mask_for(Run *run, uint32_t size) {
    Graph *graph = run->lifter->graph;
    const Operand *list = match_operand(run->match, "%t");
    if (!match_has(run->match, "%on"))
        return NO_TERM;
    const Type t = t_of(run);
    const uint32_t lanes = !type_is_scalable(run->match->form->t) ? size
                           : list                                 ? t.lanes / list->register_count
                                                                  : t.lanes;
    const TermId on = value_named(run, "%on", type_vector(lanes, 1));
    return graph_is_const(graph, on, 1) ? NO_TERM
                                        : graph_cast(graph, OP_SPREAD, type_vector(size, 1), on);
}

static MachineAccess access_for(Run *run, Type type) {
    return (MachineAccess){.address = value_named(run, "%at", isa_word(run->lifter->lifted->isa)),
                           .size = type_byte_count(type),
                           .mask = mask_for(run, type_byte_count(type)),
                           .needs_page = !type_is_scalable(run->match->form->t),
                           .alignment = alignment_for(run, type_byte_count(type)),
                           .rounds_down = run->match->form->alignment == ALIGNMENT_ROUNDED};
}

static TermId load(Run *run, Type type) {
    Graph *graph = run->lifter->graph;
    const MachineAccess access = access_for(run, type);
    const Type bytes = type_vector(access.size, CHAR_BIT);
    TermId loaded = issue_load(run->issue, access);
    if (access.mask != NO_TERM)
        loaded = graph_select(graph, access.mask, piece_of(graph, loaded, 0, bytes),
                              graph_const(graph, bytes, 0));
    return type.bits == 1 ? graph_unary(graph, OP_BITCAST, type, loaded)
                          : piece_of(graph, loaded, 0, type);
}

static void store(Run *run, TermId value) {
    Graph *graph = run->lifter->graph;
    const Type type = graph_type(graph, value);
    const MachineAccess access = access_for(run, type);
    issue_store(run->issue, access,
                type.bits == 1
                    ? graph_unary(graph, OP_BITCAST, type_vector(access.size, CHAR_BIT), value)
                    : value);
}

// ---- Terms

// spread(trunc x) & c = spread(trunc(x & c)), and likewise for a difference. On the word, the low
// bits of an address may be known. NO_TERM for any other term.
static TermId add_before_spread(Lifter *lifter, Term term) {
    Graph *graph = lifter->graph;
    const Term spread = graph_term(graph, term.operands[0]);
    if ((term.op != OP_AND && term.op != OP_SUB) || term.flags || spread.op != OP_SPREAD ||
        graph->terms[term.operands[1]].op != OP_CONST)
        return NO_TERM;
    const Term lane = graph_term(graph, spread.operands[0]);
    if (lane.op != OP_TRUNC || lane.type.lanes > 0)
        return NO_TERM;
    term.type = graph_type(graph, lane.operands[0]);
    term.operands[0] = lane.operands[0];
    term.operands[1] = graph_const(graph, term.type, graph->terms[term.operands[1]].imm);
    const Value word = {graph, add_address_step(lifter, term)};
    return graph_cast(graph, OP_SPREAD, spread.type, resize_by(OP_ZEXT, word, lane.type.bits).id);
}

static TermId add_float_operation(const Lifter *lifter, Term term) {
    term.flags |= lifter->lifted->isa->nans | FLAG_FIXED_NAN;
    return restated(lifter, graph_add(lifter->graph, term));
}

static TermId add_simplified(Lifter *lifter, Term term) {
    Graph *graph = lifter->graph;
    const Type first = graph_type(graph, term.operands[0]);
    const Term last = graph_term(graph, term.operands[term.arity - 1]);
    const bool moves_bytes = term.type.bits % CHAR_BIT == 0 && first.bits % CHAR_BIT == 0;
    const bool ignores_zero = term.op == OP_ADD || term.op == OP_OR || term.op == OP_XOR;
    if (OPS[term.op].shape == SHAPE_CAST && type_equal(first, term.type))
        return term.operands[0];
    if (moves_bytes && term.op == OP_BITCAST)
        return piece_of(graph, term.operands[0], 0, term.type);
    if (moves_bytes && (term.op == OP_LOW || term.op == OP_HIGH))
        return piece_of(graph, term.operands[0], term.op == OP_LOW ? 0 : type_byte_count(term.type),
                        term.type);
    if (moves_bytes && term.op == OP_CONCAT)
        return piece_of(
            graph, piece_put(graph, term.operands[0], type_byte_count(first), term.operands[1]), 0,
            term.type);
    const bool names_lane =
        moves_bytes && last.op == OP_CONST && last.type.lanes == 0 && last.imm < first.lanes;
    const uint32_t offset = (uint32_t)last.imm * first.bits / CHAR_BIT;
    if (names_lane && term.op == OP_LOOKUP)
        return piece_of(graph, term.operands[0], offset, term.type);
    if (names_lane && term.op == OP_INSERT_AT)
        return piece_of(graph, piece_put(graph, term.operands[0], offset, term.operands[1]), 0,
                        term.type);
    if ((ignores_zero || term.op == OP_SUB || op_has(term.op, TRAIT_SHIFTS)) &&
        graph_is_const(graph, term.operands[1], 0))
        return term.operands[0];
    if (ignores_zero && graph_is_const(graph, term.operands[0], 0))
        return term.operands[1];
    // Two values may have been restated as one that is poison.
    if (term.op == OP_EQ && term.operands[0] == term.operands[1] && !lifter->world.restate)
        return graph_const(graph, term.type, 1);
    if (op_has(term.op, TRAIT_MAKES_NAN))
        return add_float_operation(lifter, term);
    if (term.op >= OP_FREEZE)
        return graph_add(graph, term);
    if (term.type.lanes == 0)
        return add_address_step(lifter, term);
    const TermId on_word = add_before_spread(lifter, term);
    return on_word != NO_TERM ? on_word : graph_add_folded(graph, term);
}

static TermId copy_of_record(Copier *copier, TermId original, Term term) {
    (void)original;
    return term.arity ? add_simplified(copier->context, term) : NO_TERM;
}

// In a class with words a register is what an intrinsic would take, whether there is one or not.
static Record as_in_registers(const Run *run, const Record *record) {
    Record copy = *record;
    copy.has_words = target_class_of(run->lifter->forms->target, run->match->form->t)->typecast;
    return copy;
}

// A record on words has a bit of a predicate for each byte, as the registers do. The casts to words
// and back drop out as it is copied.
static TermId apply_record(const Run *run, const Record *record, TermId *operands) {
    Graph *graph = run->lifter->graph;
    const Type t = t_of(run);
    g_autoptr(Graph) on_words = graph_new();
    TermId inputs[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < record->signature.arity && record->has_words; i++) {
        inputs[i] = graph_input(on_words, intrinsic_type(record, t, i), i, 0);
        operands[i] = piece_of(graph, operands[i], 0, intrinsic_type(record, t, i));
    }
    const TermId meaning =
        record->has_words ? intrinsic_meaning(record, t, on_words, inputs) : record->meaning;
    g_autoptr(Copier) copier = copier_new(record->has_words ? on_words : record->graph, graph);
    copier->t = t;
    copier->hook = copy_of_record;
    copier->context = run->lifter;
    copier_bind_inputs(copier, operands, record->signature.arity);
    return copier_copy(copier, meaning);
}

static TermId copy_term(Copier *copier, TermId original, Term term) {
    Run *run = copier->context;
    if (term.op == OP_CALL)
        return apply_record(run, target_callee(run->lifter->forms->target, &term), term.operands);
    if (term.op != OP_INPUT)
        return term.arity ? add_simplified(run->lifter, term) : NO_TERM;
    const char *name = graph_name(copier->from, original);
    if (g_str_equal(name, "%got"))
        return packet_address(run->lifter, NULL);
    if (g_str_equal(name, "%protected"))
        return issue_protect(run->issue, match_has(run->match, "%pc")
                                             ? value_named(run, "%pc", term.type)
                                             : NO_TERM);
    if (g_str_equal(name, "%vscale"))
        return graph_const(copier->to, term.type, run->lifter->lifted->isa->vscale);
    return g_str_equal(name, "%loaded") ? load(run, term.type) : value_named(run, name, term.type);
}

// ---- Effects

static void write_named(const Run *run, const char *name, TermId value) {
    Graph *graph = run->lifter->graph;
    const Operand *operand = match_operand(run->match, name);
    const Register fixed = isa_register_named(run->lifter->lifted->isa, name + 1);
    if (operand && is_predicate(run, operand->registers[0]))
        value = predicate_filled(
            graph, value, graph_const(graph, run->lifter->lifted->isa->files[FILE_MASKS].type, 0));
    if (!operand && fixed != NO_REGISTER)
        issue_write(run->issue, fixed, value, false);
    for (uint32_t i = 0; operand && i < operand->register_count; i++) {
        const uint32_t size = type_byte_count(graph_type(graph, value)) / operand->register_count;
        issue_write(run->issue, operand->registers[i],
                    operand->register_count == 1
                        ? value
                        : piece_of(graph, value, i * size, type_vector(size, 8)),
                    !*run->match->form->kind);
    }
}

static TermId run_line(Run *run, size_t index) {
    const Line *line = &run->match->form->meaning.lines[index];
    const TermId value = copier_copy(run->copier, run->lines[index]);
    g_autofree char *name = g_strndup(line->text, strcspn(line->text, " "));
    if (g_str_has_suffix(name, ".out")) {
        name[strlen(name) - strlen(".out")] = '\0';
        write_named(run, name, value);
    } else if (g_str_equal(name, "%stored")) {
        store(run, value);
    }
    return value;
}

// Returns the value of the last line. The forms are built in, so a fault in one is a bug.
static TermId run_form(Lifter *lifter, Issue *issue, const Match *match) {
    const Stanza meaning = match->form->meaning;
    g_autoptr(Graph) own = graph_new();
    g_autoptr(TermParser) parser = term_parser_new(own, lifter->forms->target->callees);
    term_parser_allow_float_arithmetic(parser);
    g_autofree TermId *lines = g_new(TermId, meaning.count);
    for (size_t i = 0; i < meaning.count; i++) {
        GError *error = NULL;
        lines[i] =
            term_parser_block(parser, (Stanza){&meaning.lines[i], 1}, match->form->line, &error);
        g_assert_no_error(error);
    }
    g_autoptr(Copier) copier = copier_new(own, lifter->graph);
    Run run = {lifter, issue, match, copier, lines, {0}};
    memset(run.inners, 0xFF, sizeof run.inners);
    copier->t = t_of(&run);
    copier->hook = copy_term;
    copier->context = &run;
    if (match_has(match, "%if"))
        issue_guard(issue, value_named(&run, "%if", TYPE_BOOL));
    TermId value = NO_TERM;
    for (size_t i = 0; i < meaning.count; i++)
        value = run_line(&run, i);
    const Operand *to = match_operand(match, "%to");
    if (to && to->symbol)
        issue_jump(issue, to->symbol, NO_TERM);
    else if (match_has(match, "%to"))
        issue_jump(issue, NULL, value_named(&run, "%to", isa_word(lifter->lifted->isa)));
    return value;
}

// A scalar operand that is in a register is the same in every lane.
static TermId read_for_record(Run *run, const Record *record, uint8_t position) {
    Graph *graph = run->lifter->graph;
    const Type t = t_of(run);
    const Operand *operand = match_operand_at(run->match, position);
    const Operand halves = {.registers = {operand->registers[1], operand->registers[0]},
                            .register_count = 2};
    const Type type = record->has_words ? intrinsic_type(record, t, position)
                                        : type_instantiate(record->signature.operands[position], t);
    const Type held =
        record_takes_scalar(record, position) && operand->register_count ? type_lane(type) : type;
    const TermId value = record_takes_halves(record, position) ? read_registers(run, &halves, held)
                                                               : read_operand(run, operand, held);
    return graph_cast(graph, OP_SPREAD, type, piece_of(graph, value, 0, held));
}

static void run_record(Lifter *lifter, Issue *issue, const Match *match) {
    Run run = {.lifter = lifter, .issue = issue, .match = match};
    const Record record = as_in_registers(&run, match->form->record);
    TermId operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < record.signature.arity; i++)
        operands[i] = read_for_record(&run, &record, i);
    TermId value = apply_record(&run, &record, operands);
    if (graph_type(lifter->graph, value).bits == 1 && !record.has_words &&
        !type_is_scalable(match->form->t))
        value = add_simplified(
            lifter, (Term){.op = OP_SEXT, .type = match->form->t, .arity = 1, .operands = {value}});
    write_named(&run, match_operand_at(match, match->form->destination)->name, value);
}

void run_instruction(Lifter *lifter, Issue *issue, const Match *match) {
    if (type_is_scalable(match->form->t) && lifter->lifted->isa->vscale == 0)
        lifted_refuse(lifter->lifted, "SVE on a CPU that lacks it");
    else if (match->form->record)
        run_record(lifter, issue, match);
    else
        run_form(lifter, issue, match);
}

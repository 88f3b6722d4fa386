#include "ir/syntax.h"

#include "ir/cell.h"

struct TermPrinter {
    const Graph *graph;
    Callees callees;
    GString *out;
    char **names; // by id, once a term has been written
    uint32_t input_count;
    uint32_t symbol_count;
    uint32_t temporary_count;
};

TermPrinter *term_printer_new(const Graph *graph, Callees callees, GString *out) {
    TermPrinter *printer = g_new(TermPrinter, 1);
    *printer = (TermPrinter){
        .graph = graph, .callees = callees, .out = out, .names = g_new0(char *, graph->count)};
    return printer;
}

void term_printer_free(TermPrinter *printer) {
    for (TermId id = 0; id < printer->graph->count; id++)
        g_free(printer->names[id]);
    g_free((gpointer)printer->names);
    g_free(printer);
}

static char *new_input_name(TermPrinter *printer, TermId id) {
    static const char LETTERS[] = "abcdefgh";
    if (graph_name(printer->graph, id))
        return g_strdup(graph_name(printer->graph, id));
    if (printer->graph->terms[id].flags & FLAG_SYMBOL)
        return g_strdup_printf("C%u", ++printer->symbol_count);
    const uint32_t index = printer->input_count++;
    return index < sizeof LETTERS - 1 ? g_strdup_printf("%%%c", LETTERS[index])
                                      : g_strdup_printf("%%a%u", index);
}

static const char *name_of(TermPrinter *printer, TermId id) {
    if (!printer->names[id])
        printer->names[id] = new_input_name(printer, id);
    return printer->names[id];
}

static const Infix *infix_of(const Term *term) {
    const Infix *infix = INFIXES;
    while (infix->op != term->op ||
           (infix->precedence <= PRECEDENCE_LOGICAL && term->type.bits != 1))
        infix++;
    return infix;
}

static void print_leaf(TermPrinter *printer, TermId id, GString *out) {
    const Term *term = &printer->graph->terms[id];
    if (term->op == OP_INPUT)
        g_string_append(out, name_of(printer, id));
    else if (term->op != OP_CONST)
        g_string_append(out, OPS[term->op].text);
    else if (term->type.bits == 1)
        g_string_append(out, term->imm ? "true" : "false");
    else
        bits_print(out, term->imm, term->type.bits);
}

// As graph_log2 writes it.
static bool is_log2(const Graph *graph, const Term *term) {
    const Term *top = &graph->terms[term->operands[0]];
    return term->op == OP_SUB && graph->terms[term->operands[1]].op == OP_CTLZ &&
           top->op == OP_SUB && graph_is_const(graph, top->operands[1], 1) &&
           (graph->terms[top->operands[0]].op == OP_WIDTH ||
            graph_is_const(graph, top->operands[0], term->type.bits));
}

static void print_expression(TermPrinter *printer, TermId id, uint8_t precedence, GString *out) {
    const Graph *graph = printer->graph;
    const Term *term = &graph->terms[id];
    if (term->arity == 0) {
        print_leaf(printer, id, out);
    } else if (term->arity == 1 || is_log2(graph, term)) {
        const Term *count = term->arity == 1 ? term : &graph->terms[term->operands[1]];
        g_string_append_printf(out, "%s(", term->arity == 1 ? OPS[term->op].text : "log2");
        print_expression(printer, count->operands[0], 0, out);
        g_string_append_c(out, ')');
    } else if (term->op == OP_SUB && graph_is_const(graph, term->operands[0], 0) &&
               graph->terms[term->operands[1]].op != OP_CONST) {
        g_string_append_c(out, '-');
        print_expression(printer, term->operands[1], PRECEDENCE_UNARY, out);
    } else if (term->op == OP_XOR && graph_is_const(graph, term->operands[1], ~(Bits)0)) {
        g_string_append_c(out, term->type.bits == 1 ? '!' : '~');
        print_expression(printer, term->operands[0], PRECEDENCE_UNARY, out);
    } else {
        const Infix *infix = infix_of(term);
        // Bitwise operators get brackets even in a comparison, where C reads them otherwise.
        const bool is_bitwise =
            infix->precedence > PRECEDENCE_COMPARE && infix->precedence < PRECEDENCE_SUM;
        const bool brackets = infix->precedence < precedence ||
                              (is_bitwise && precedence > 0 && precedence != infix->precedence);
        g_string_append(out, brackets ? "(" : "");
        // So does a sum within a shift.
        const uint8_t inner =
            op_has(term->op, TRAIT_SHIFTS) ? PRECEDENCE_SUM + 1 : infix->precedence;
        print_expression(printer, term->operands[0], inner, out);
        g_string_append_printf(out, " %s ", infix->text);
        print_expression(printer, term->operands[1], (uint8_t)(inner + 1), out);
        g_string_append(out, brackets ? ")" : "");
    }
}

void term_printer_condition(TermPrinter *printer, TermId condition, GString *out) {
    print_expression(printer, condition, 0, out);
}

void term_printer_facts(TermPrinter *printer, const Facts *facts, GString *out) {
    for (const Fact *fact = facts->facts; fact < facts->facts + facts->count; fact++) {
        g_string_append_printf(out, "%s%s %s", fact > facts->facts ? ", " : "",
                               printer->names[fact->value],
                               fact->clear == NO_TERM ? "in [" : "clear ");
        if (fact->clear != NO_TERM) {
            print_expression(printer, fact->clear, 0, out);
            continue;
        }
        print_expression(printer, fact->least, 0, out);
        print_expression(printer, fact->most, 0, g_string_append(out, ", "));
        g_string_append_c(out, ']');
    }
}

static bool is_inline(const Graph *graph, TermId id) {
    return OPS[graph->terms[id].op].shape == SHAPE_LEAF || graph_is_compile_time(graph, id);
}

// Whether a reader who has come this far knows the type of `id`.
static bool type_is_known(const TermPrinter *printer, TermId id) {
    const Term *term = &printer->graph->terms[id];
    return printer->names[id] || (term->op == OP_CONST && term->type.bits == 1);
}

static void print_operand(TermPrinter *printer, TermId id, bool needs_type) {
    const Type type = graph_type(printer->graph, id);
    if (needs_type && !type_equal(type, TYPE_T)) {
        type_print(printer->out, type);
        g_string_append_c(printer->out, ' ');
    }
    if (is_inline(printer->graph, id))
        print_expression(printer, id, 0, printer->out);
    else
        g_string_append(printer->out, printer->names[id]);
}

uint16_t term_stated_flags(const Graph *graph, const Term *term) {
    const bool is_implied = (term->op == OP_LOAD || term->op == OP_STORE) &&
                            !graph_is_const(graph, term->operands[mask_position(term->op)], 1);
    return (uint16_t)(term->flags & ~(is_implied ? FLAG_MASKED : 0));
}

static void print_operation(const TermPrinter *printer, const Term *term) {
    const bool is_compare = OPS[term->op].shape == SHAPE_COMPARE;
    g_string_append(printer->out, term->op == OP_CALL
                                      ? printer->callees.signatures[term_call(term).record].name
                                  : op_is_fcmp(term->op) ? "fcmp"
                                  : is_compare           ? "icmp"
                                                         : OPS[term->op].text);
    for (uint32_t i = 0; i < POISON_FLAG_COUNT; i++)
        if (term_stated_flags(printer->graph, term) >> i & 1)
            g_string_append_printf(printer->out, " %s", flag_name(term->op, i));
    if (is_compare)
        g_string_append_printf(printer->out, " %s", OPS[term->op].text + op_is_fcmp(term->op));
}

static void print_instruction(TermPrinter *printer, const Term *term) {
    print_operation(printer, term);
    const uint8_t first_shared = term->op == OP_SELECT ? 1 : 0;
    bool known = term->op == OP_CALL || term->op == OP_MEMBER || op_has(term->op, TRAIT_ON_MEMORY);
    for (uint8_t i = first_shared; i < term->arity; i++)
        known |= type_is_known(printer, term->operands[i]);
    for (uint8_t i = 0; i < term->arity; i++) {
        g_string_append(printer->out, i ? ", " : " ");
        print_operand(printer, term->operands[i], i == first_shared && !known);
    }
    const Type lanes = type_with_bits(TYPE_T, term->type.bits);
    const Type stated =
        op_is_lanewise(term->op) && type_lanes_per_t(term->type) ? lanes : term->type;
    if (OPS[term->op].shape == SHAPE_CAST && !type_equal(stated, TYPE_T)) {
        g_string_append(printer->out, " to ");
        type_print(printer->out, stated);
    }
}

static bool names_input(const Graph *graph, const char *name) {
    for (TermId id = 0; id < graph->count; id++)
        if (graph->terms[id].op == OP_INPUT && g_strcmp0(graph_name(graph, id), name) == 0)
            return true;
    return false;
}

// Inputs keep their names, even such as `%1` and `%r`.
static char *new_value_name(TermPrinter *printer, bool is_result) {
    char *name = is_result ? g_strdup("%r") : NULL;
    while (!name || names_input(printer->graph, name)) {
        g_free(name);
        name = g_strdup_printf("%%%u", ++printer->temporary_count);
    }
    return name;
}

void term_printer_block(TermPrinter *printer, TermId root) {
    if (is_inline(printer->graph, root) || printer->names[root]) {
        g_autofree char *name = new_value_name(printer, true);
        g_string_append_printf(printer->out, "  %s = ", name);
        print_operand(printer, root, !type_is_known(printer, root));
        g_string_append_c(printer->out, '\n');
        return;
    }
    g_autoptr(GArray) order = graph_order(printer->graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        if (is_inline(printer->graph, id) || printer->names[id])
            continue;
        printer->names[id] = new_value_name(printer, id == root);
        g_string_append_printf(printer->out, "  %s = ", printer->names[id]);
        print_instruction(printer, &printer->graph->terms[id]);
        g_string_append_c(printer->out, '\n');
    }
}

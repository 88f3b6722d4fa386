#include "ir/syntax.h"

#include "ir/cell.h"

#include <string.h>

enum { MAX_NESTING = 64, MAX_BLOCK_LINES = 1024, MAX_CONSTANT_TERMS = 256 };

// Each stands before those that it begins with.
const Infix INFIXES[] = {
    {"||", OP_OR, 1},  {"&&", OP_AND, 2},  {"s>>", OP_ASHR, 7}, {"==", OP_EQ, 3},
    {"!=", OP_NE, 3},  {"u<=", OP_ULE, 3}, {"u>=", OP_UGE, 3},  {"u<", OP_ULT, 3},
    {"u>", OP_UGT, 3}, {"s<=", OP_SLE, 3}, {"s>=", OP_SGE, 3},  {"s<", OP_SLT, 3},
    {"s>", OP_SGT, 3}, {"|", OP_OR, 4},    {"^", OP_XOR, 5},    {"&", OP_AND, 6},
    {"<<", OP_SHL, 7}, {">>", OP_LSHR, 7}, {"+", OP_ADD, 8},    {"-", OP_SUB, 8},
    {"*", OP_MUL, 9},  {NULL, OP_NONE, 0},
};

static const struct {
    const char *opening;
    Op op;
    bool counts_down; // from the top bit's number
} FUNCTIONS[] = {{"ctpop(", OP_CTPOP, false}, {"cttz(", OP_CTTZ, false}, {"ctlz(", OP_CTLZ, false},
                 {"log2(", OP_CTLZ, true},    {"zext(", OP_ZEXT, false}, {"sext(", OP_SEXT, false},
                 {"trunc(", OP_TRUNC, false}};

struct TermParser {
    Graph *graph;
    Callees callees;
    GHashTable *values;  // name to id
    GHashTable *defined; // the names that may not be defined again
    uint32_t input_count;
    bool inputs_closed;
    bool takes_arithmetic; // on floats
    const Line *line;
    const char *at;
    uint32_t nesting;
    GError *error; // the first; once set, every step gives NO_TERM
};

static const Type TYPE_FLAG = {TYPE_INT, 1, LANES_OF_T};

static TermId parse_expression(TermParser *parser, Type type, uint8_t precedence);

TermParser *term_parser_new(Graph *graph, Callees callees) {
    TermParser *parser = g_new(TermParser, 1);
    *parser = (TermParser){.graph = graph,
                           .callees = callees,
                           .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return parser;
}

void term_parser_free(TermParser *parser) {
    g_hash_table_unref(parser->values);
    g_hash_table_unref(parser->defined);
    g_clear_error(&parser->error);
    g_free(parser);
}

void term_parser_close_inputs(TermParser *parser) {
    parser->inputs_closed = true;
    g_hash_table_remove_all(parser->defined);
}

void term_parser_allow_float_arithmetic(TermParser *parser) {
    parser->takes_arithmetic = true;
}

static TermId G_GNUC_PRINTF(2, 3) reject(TermParser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!parser->error)
        line_fail(parser->line, &parser->error, "%s", message);
    return NO_TERM;
}

static const char *peek(TermParser *parser) {
    parser->at += strspn(parser->at, " \t");
    return parser->at;
}

static TermId reject_here(TermParser *parser, const char *wanted) {
    return *peek(parser) ? reject(parser, "expected %s, found '%s'", wanted, parser->at)
                         : reject(parser, "expected %s, found the end of the line", wanted);
}

static size_t word_length(const char *text) {
    return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._");
}

static bool accept(TermParser *parser, const char *token) {
    if (!g_str_has_prefix(peek(parser), token))
        return false;
    parser->at += strlen(token);
    return true;
}

static bool accept_word(TermParser *parser, const char *word) {
    return word_length(peek(parser)) == strlen(word) && accept(parser, word);
}

static char *take_name(TermParser *parser) {
    const size_t sigil = *peek(parser) == '%';
    const size_t length = sigil + word_length(parser->at + sigil);
    parser->at += length;
    return g_strndup(parser->at - length, length);
}

static bool accept_type(TermParser *parser, Type *type) {
    static const char *const RELATIVE[] = {"H", "W", "T"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(RELATIVE); i++) {
        if (accept_word(parser, RELATIVE[i])) {
            *type = type_with_bits(TYPE_T, BITS_OF_H + i);
            return true;
        }
    }
    const bool is_scalar = g_str_has_prefix(peek(parser), "scalar ");
    const char *at = parser->at + (is_scalar ? strlen("scalar ") : 0);
    Type found;
    if (!type_scan(&at, &found) || found.lanes == ANY_LANES || type_is_scalable(found))
        return false;
    parser->at = at;
    *type = found.lanes || is_scalar ? found : type_vector(LANES_OF_T, found.bits);
    return true;
}

static TermId check_type(TermParser *parser, TermId id, Type wanted, const char *what) {
    if (id == NO_TERM || type_equal(graph_type(parser->graph, id), wanted))
        return id;
    g_autoptr(GString) text = g_string_new(NULL);
    type_print(text, graph_type(parser->graph, id));
    g_string_append(text, ", but is used as ");
    type_print(text, wanted);
    return reject(parser, "%s has type %s", what, text->str);
}

static TermId look_up(const TermParser *parser, const char *name) {
    gpointer id = NULL;
    return g_hash_table_lookup_extended(parser->values, name, NULL, &id) ? GPOINTER_TO_UINT(id)
                                                                         : NO_TERM;
}

static TermId define(TermParser *parser, const char *name, TermId id) {
    if (id == NO_TERM)
        return id;
    const TermId old = look_up(parser, name);
    const bool is_input = old != NO_TERM && parser->graph->terms[old].op == OP_INPUT;
    if (is_input || !g_hash_table_add(parser->defined, g_strdup(name)))
        return reject(parser, "%s is defined after it was used or defined", name);
    g_hash_table_insert(parser->values, g_strdup(name), GUINT_TO_POINTER(id));
    if (OPS[parser->graph->terms[id].op].shape != SHAPE_LEAF ||
        parser->graph->terms[id].op == OP_INPUT)
        graph_set_name(parser->graph, id, name);
    return id;
}

static TermId parse_name(TermParser *parser, Type type, uint16_t flags) {
    g_autofree char *name = take_name(parser);
    if (g_str_equal(name, "%"))
        return reject_here(parser, "a name after '%'");
    const TermId id = look_up(parser, name);
    // A constant expression may test a symbol of any type; its operators check their operands.
    if (id != NO_TERM)
        return flags & FLAG_SYMBOL ? id : check_type(parser, id, type, name);
    if (parser->inputs_closed)
        return reject(parser, "%s is not bound by the lines above", name);
    flags |= g_str_equal(name, MEMORY_NAME) ? FLAG_MEMORY : 0;
    return define(parser, name, graph_input(parser->graph, type, parser->input_count++, flags));
}

static TermId parse_literal(TermParser *parser, Type type, bool negative) {
    g_autofree char *digits = take_name(parser);
    const bool is_hex = g_str_has_prefix(digits, "0x");
    guint64 magnitude = 0;
    if (!g_ascii_string_to_unsigned(digits + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
                                    &magnitude, NULL))
        return reject(parser, "'%s' is not a number of at most 64 bits", digits);
    if (magnitude > (negative ? bits_sign(type.bits) : bits_mask(type.bits)))
        return reject(parser, "%s%s does not fit in i%u", negative ? "-" : "", digits, type.bits);
    return graph_const(parser->graph, type, negative ? -(Bits)magnitude : magnitude);
}

static TermId combine(TermParser *parser, Op op, TermId left, TermId right) {
    if (left == NO_TERM ||
        check_type(parser, right, graph_type(parser->graph, left), "an operand") == NO_TERM)
        return NO_TERM;
    return graph_binary(parser->graph, op, left, right);
}

static TermId parse_group(TermParser *parser, Type type) {
    const TermId inner = parse_expression(parser, type, 1);
    return accept(parser, ")") ? inner : reject_here(parser, "')'");
}

static TermId parse_function(TermParser *parser, Type type, Op op, bool counts_down) {
    const TermId inner = parse_group(parser, type);
    if (inner == NO_TERM)
        return inner;
    if (OPS[op].shape == SHAPE_CAST)
        return parser->graph->terms[inner].op == OP_INPUT
                   ? graph_constant_cast(parser->graph, op, type, inner)
                   : reject(parser, "only a symbolic constant can be cast in an expression");
    return counts_down ? graph_log2(parser->graph, inner)
                       : graph_unary(parser->graph, op, graph_type(parser->graph, inner), inner);
}

static TermId parse_atom(TermParser *parser, Type type) {
    Graph *graph = parser->graph;
    if (accept(parser, "("))
        return parse_group(parser, type);
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
        if (accept(parser, FUNCTIONS[i].opening))
            return parse_function(parser, type, FUNCTIONS[i].op, FUNCTIONS[i].counts_down);
    if (accept_word(parser, "true"))
        return graph_const(graph, type_with_bits(type, 1), 1);
    if (accept_word(parser, "false"))
        return graph_const(graph, type_with_bits(type, 1), 0);
    if (accept_word(parser, "width"))
        return graph_leaf(graph, OP_WIDTH, type, 0);
    if (accept_word(parser, "signbit"))
        return graph_leaf(graph, OP_SIGNBIT, type, 0);
    if (g_ascii_isdigit(*peek(parser)))
        return parse_literal(parser, type, false);
    if (*peek(parser) == 'C')
        return parse_name(parser, type, FLAG_SYMBOL);
    return reject_here(parser, "a value");
}

static TermId parse_unary(TermParser *parser, Type type) {
    const bool negates = accept(parser, "-");
    if (negates && g_ascii_isdigit(*peek(parser)))
        return parse_literal(parser, type, true);
    if (!negates && !accept(parser, "~") && !accept(parser, "!"))
        return parse_atom(parser, type);
    const TermId inner = parse_expression(parser, type, PRECEDENCE_UNARY);
    if (inner == NO_TERM)
        return inner;
    const Type inner_type = graph_type(parser->graph, inner);
    return negates
               ? combine(parser, OP_SUB, graph_const(parser->graph, inner_type, 0), inner)
               : combine(parser, OP_XOR, inner, graph_const(parser->graph, inner_type, ~(Bits)0));
}

static const Infix *peek_infix(TermParser *parser) {
    const Infix *infix = INFIXES;
    while (infix->text && !g_str_has_prefix(peek(parser), infix->text))
        infix++;
    return infix;
}

// Numbers and new symbols take the type of the number to their left, or else `type`.
static TermId parse_expression(TermParser *parser, Type type, uint8_t precedence) {
    if (parser->nesting == MAX_NESTING)
        return reject(parser, "expression is nested more than %d deep", MAX_NESTING);
    parser->nesting++;
    TermId left = parse_unary(parser, type);
    while (left != NO_TERM && peek_infix(parser)->precedence >= precedence) {
        const Infix *infix = peek_infix(parser);
        accept(parser, infix->text);
        if (infix->precedence <= PRECEDENCE_LOGICAL)
            left = check_type(parser, left, type_with_bits(type, 1), "a side of && or ||");
        const bool is_number = left != NO_TERM && graph_type(parser->graph, left).bits != 1;
        left = combine(parser, infix->op, left,
                       parse_expression(parser, is_number ? graph_type(parser->graph, left) : type,
                                        (uint8_t)(infix->precedence + 1)));
    }
    parser->nesting--;
    return left;
}

// What the operand at `text` says of its own type.
static bool stated_type(const TermParser *parser, const char *text, Type *type) {
    TermParser probe = *parser;
    probe.at = text;
    if (accept_type(&probe, type))
        return true;
    g_autofree char *name = take_name(&probe);
    const TermId id = look_up(parser, name);
    if (id != NO_TERM)
        *type = graph_type(parser->graph, id);
    else if (g_str_equal(name, "true") || g_str_equal(name, "false"))
        *type = TYPE_FLAG;
    else
        return false;
    return true;
}

// The type of the remaining operands, which all have the same.
static Type shared_type(const TermParser *parser) {
    Type type = TYPE_T;
    const char *text = parser->at;
    while (!stated_type(parser, text, &type) && (text = strchr(text, ',')))
        text++;
    return type;
}

static TermId parse_operand(TermParser *parser, Type wanted) {
    Type type = wanted;
    accept_type(parser, &type);
    TermId id = NO_TERM;
    if (accept_word(parser, "undef"))
        id = graph_leaf(parser->graph, OP_UNDEF, type, 0);
    else if (accept_word(parser, "lane"))
        id = graph_leaf(parser->graph, OP_LANE, type, 0);
    else
        id = *peek(parser) == '%' ? parse_name(parser, type, 0) : parse_expression(parser, type, 1);
    return check_type(parser, id, wanted, "an operand");
}

static Type condition_type(const TermParser *parser) {
    Type type = TYPE_FLAG;
    stated_type(parser, parser->at, &type);
    return type_with_bits(type, 1);
}

static bool parse_operands(TermParser *parser, Term *term, const Type *types) {
    Type type = TYPE_T;
    const uint8_t first_shared = term->op == OP_SELECT ? 1 : 0;
    for (uint8_t i = 0; i < term->arity && !parser->error; i++) {
        if (i > 0 && !accept(parser, ","))
            reject_here(parser, "',' and another operand");
        if (types)
            type = types[i];
        else if (i <= first_shared)
            type = i < first_shared ? condition_type(parser) : shared_type(parser);
        term->operands[i] = parse_operand(parser, type);
    }
    return !parser->error;
}

static uint16_t parse_flags(TermParser *parser, Op op) {
    for (uint32_t i = 0; i < POISON_FLAG_COUNT; i++)
        if (accept_word(parser, flag_name(op, i)))
            return (uint16_t)(1U << i | parse_flags(parser, op));
    return 0;
}

static TermId finish_core(TermParser *parser, Term term) {
    const Shape shape =
        term.op >= OP_FPTOUI && term.op <= OP_FPTRUNC ? SHAPE_CAST : OPS[term.op].shape;
    if (term.flags & ~OPS[term.op].flags)
        return reject(parser, "'%s' does not take that flag", OPS[term.op].text);
    term.arity = OPS[term.op].arity;
    if (!parse_operands(parser, &term, NULL))
        return NO_TERM;
    term.type = graph_type(parser->graph, term.operands[term.arity - 1]);
    if (shape == SHAPE_COMPARE)
        term.type.bits = 1;
    if ((shape == SHAPE_HALVING && !type_halve_lanes(&term.type)) ||
        (shape == SHAPE_DOUBLING && !type_double_lanes(&term.type)))
        return reject(parser, "'%s' cannot take a vector of this length", OPS[term.op].text);
    const Type operand = term.type;
    if (shape == SHAPE_CAST)
        term.type = TYPE_T;
    if (shape == SHAPE_CAST && accept_word(parser, "to") && !accept_type(parser, &term.type))
        return reject_here(parser, "a type");
    if (op_is_lanewise(term.op) && type_lanes_per_t(operand) && term.type.lanes == LANES_OF_T)
        term.type.lanes = operand.lanes;
    return term.op == OP_FREEZE ? graph_freeze(parser->graph, term.operands[0])
                                : graph_add(parser->graph, term);
}

// Each operand has a type of its own.
static TermId parse_on_lanes(TermParser *parser, Op op) {
    Term term = {.op = op, .arity = OPS[op].arity};
    for (uint8_t i = 0; i < term.arity; i++) {
        Type type = TYPE_T;
        if (i > 0 && !accept(parser, ","))
            reject_here(parser, "',' and another operand");
        stated_type(parser, parser->at, &type);
        term.operands[i] = parse_operand(parser, type);
    }
    if (parser->error)
        return NO_TERM;
    term.type = graph_type(parser->graph, term.operands[0]);
    return op == OP_LOOKUP ? graph_lookup(parser->graph, term.operands[0], term.operands[1])
                           : graph_add(parser->graph, term);
}

static TermId parse_reduction(TermParser *parser) {
    g_autofree char *name = take_name(parser);
    const Op op = op_named(name);
    if (op >= OP_FREEZE || OPS[op].shape != SHAPE_UNIFORM || OPS[op].swapped != op)
        return reject(parser, "lanes cannot be reduced by '%s'", name);
    Term term = {.op = OP_REDUCE, .imm = op, .arity = 1};
    if (!parse_operands(parser, &term, NULL))
        return NO_TERM;
    term.type = type_lane(graph_type(parser->graph, term.operands[0]));
    return graph_add(parser->graph, term);
}

static TermId parse_member(TermParser *parser) {
    Type byte = TYPE_T;
    stated_type(parser, parser->at, &byte);
    const Type half = type_with_bits(byte, 64);
    Term term = {.op = OP_MEMBER, .type = type_with_bits(byte, 1), .arity = 4};
    return parse_operands(parser, &term, (Type[]){byte, half, half, byte})
               ? graph_add(parser->graph, term)
               : NO_TERM;
}

static TermId parse_access(TermParser *parser, Op op) {
    const bool has_mask = op == OP_LOAD || op == OP_STORE;
    Term term = {.op = op,
                 .type = op == OP_SPAN ? TYPE_FLAG : TYPE_T,
                 .flags = parse_flags(parser, op),
                 .arity = OPS[op].arity};
    Type types[] = {TYPE_T, TYPE_T, TYPE_T, TYPE_T};
    if (has_mask)
        types[mask_position(op)] = TYPE_FLAG;
    if (term.flags & ~OPS[op].flags)
        return reject(parser, "'%s' does not take that flag", OPS[op].text);
    if (!parse_operands(parser, &term, types))
        return NO_TERM;
    return has_mask ? cell_access(parser->graph, op, term.flags, term.operands)
                    : graph_add(parser->graph, term);
}

static TermId parse_call(TermParser *parser, const char *name) {
    for (uint32_t i = 0; i < parser->callees.count; i++) {
        const Signature *callee = &parser->callees.signatures[i];
        if (!g_str_equal(callee->name, name))
            continue;
        Term call = callees_call(parser->callees, i, TYPE_T);
        return parse_operands(parser, &call, callee->operands) ? graph_add(parser->graph, call)
                                                               : NO_TERM;
    }
    return reject(parser, "unknown operation '%s'", name);
}

static bool starts_operand(TermParser *parser) {
    TermParser probe = *parser;
    Type type;
    const char *name = peek(parser);
    return !g_ascii_islower(*name) || accept_type(&probe, &type) || accept_word(&probe, "true") ||
           accept_word(&probe, "false") || accept_word(&probe, "width") ||
           accept_word(&probe, "signbit") || accept_word(&probe, "lane") ||
           name[word_length(name)] == '(';
}

static TermId parse_right_side(TermParser *parser) {
    if (starts_operand(parser))
        return parse_operand(parser, shared_type(parser));
    if (accept_word(parser, "lookup"))
        return parse_on_lanes(parser, OP_LOOKUP);
    if (accept_word(parser, "insertelement"))
        return parse_on_lanes(parser, OP_INSERT_AT);
    if (accept_word(parser, "reduce"))
        return parse_reduction(parser);
    if (accept_word(parser, "member"))
        return parse_member(parser);
    const bool is_fcmp = accept_word(parser, "fcmp");
    const bool is_compare = is_fcmp || accept_word(parser, "icmp");
    Term term = {.flags = is_compare ? parse_flags(parser, OP_EQ) : 0};
    g_autofree char *name = take_name(parser);
    g_autofree char *text = g_strconcat(is_fcmp ? "f" : "", name, NULL);
    term.op = g_str_equal(text, "ftrunc") ? OP_FTRUNC : op_named(text);
    if (parser->takes_arithmetic && !is_compare && term.op >= OP_FPTOUI && term.op != OP_NONE)
        return finish_core(parser, term);
    if (is_compare && (term.op == OP_NONE || OPS[term.op].shape != SHAPE_COMPARE ||
                       op_is_fcmp(term.op) != is_fcmp))
        return reject(parser, "unknown predicate '%s'", name);
    if (term.op != OP_NONE && op_has(term.op, TRAIT_ON_MEMORY))
        return parse_access(parser, term.op);
    const bool is_core = op_is_lanewise(term.op) || op_zips(term.op) || term.op == OP_BITCAST ||
                         term.op == OP_SPREAD || (term.op >= OP_EVEN && term.op <= OP_HIGH);
    if (!is_core || (!is_compare && OPS[term.op].shape == SHAPE_COMPARE))
        return parse_call(parser, name);
    term.flags |= parse_flags(parser, term.op);
    return finish_core(parser, term);
}

static TermId finish_line(TermParser *parser, TermId id, GError **error) {
    if (*peek(parser))
        reject_here(parser, "the end of the line");
    if (!parser->error)
        return id;
    g_propagate_error(error, g_steal_pointer(&parser->error));
    return NO_TERM;
}

static void start_line(TermParser *parser, const Line *line) {
    parser->line = line;
    parser->at = line->text;
}

// Stops counting past the limit.
static uint32_t count_as_tree(const Graph *graph, TermId id, uint32_t so_far) {
    const Term *term = &graph->terms[id];
    so_far++;
    for (uint8_t i = 0; i < term->arity && so_far <= MAX_CONSTANT_TERMS; i++)
        so_far = count_as_tree(graph, term->operands[i], so_far);
    return so_far;
}

// A constant is printed as one expression, whose length each line of `add %x, %x` would double.
static TermId check_constant(TermParser *parser, TermId id) {
    return id != NO_TERM && graph_is_compile_time(parser->graph, id) &&
                   count_as_tree(parser->graph, id, 0) > MAX_CONSTANT_TERMS
               ? reject(parser, "written out, this constant has more than %d terms",
                        MAX_CONSTANT_TERMS)
               : id;
}

static TermId parse_definition(TermParser *parser) {
    if (*peek(parser) != '%')
        return reject_here(parser, "'%name = ...'");
    g_autofree char *name = take_name(parser);
    return accept(parser, "=")
               ? define(parser, name, check_constant(parser, parse_right_side(parser)))
               : reject_here(parser, "'='");
}

TermId term_parser_block(TermParser *parser, Stanza lines, const Line *where, GError **error) {
    if (lines.count == 0 || lines.count > MAX_BLOCK_LINES) {
        line_fail(where, error, "expected 1 to %d lines of '%%name = ...'", MAX_BLOCK_LINES);
        return NO_TERM;
    }
    g_autofree TermId *ids = g_new(TermId, lines.count);
    for (size_t i = 0; i < lines.count; i++) {
        start_line(parser, &lines.lines[i]);
        ids[i] = finish_line(parser, parse_definition(parser), error);
        if (ids[i] == NO_TERM)
            return NO_TERM;
    }
    // A line that the result does not use would be silently ignored.
    const TermId result = ids[lines.count - 1];
    g_autoptr(GArray) order = graph_order(parser->graph, &result, 1);
    g_autofree bool *is_used = g_new0(bool, parser->graph->count);
    for (guint i = 0; i < order->len; i++)
        is_used[id_at(order, i)] = true;
    for (size_t i = 0; i < lines.count; i++) {
        if (!is_used[ids[i]]) {
            line_fail(&lines.lines[i], error, "the last line does not use this value");
            return NO_TERM;
        }
    }
    return result;
}

TermId term_parser_condition(TermParser *parser, const Line *line, GError **error) {
    start_line(parser, line);
    const TermId id = parse_expression(parser, TYPE_T, 1);
    return finish_line(parser, check_type(parser, id, TYPE_FLAG, "the condition"), error);
}

static TermId parse_bound(TermParser *parser, const char *opening, Type type) {
    if (*opening && !accept(parser, opening))
        return reject_here(parser, "a range such as [0, 255]");
    return check_type(parser, parse_expression(parser, type, 1), type, "a bound");
}

static Fact parse_fact(TermParser *parser) {
    Fact fact = {NO_TERM, NO_TERM, NO_TERM, NO_TERM};
    g_autofree char *name = take_name(parser);
    fact.value = look_up(parser, name);
    if (fact.value == NO_TERM || graph_is_compile_time(parser->graph, fact.value)) {
        reject(parser, "'%s' is not a value of the source", name);
        return fact;
    }
    const Type type = graph_type(parser->graph, fact.value);
    if (accept_word(parser, "clear")) {
        fact.clear = parse_bound(parser, "", type);
    } else if (accept_word(parser, "in")) {
        fact.least = parse_bound(parser, "[", type);
        fact.most = parse_bound(parser, ",", type);
        if (!accept(parser, "]"))
            reject_here(parser, "']'");
    } else {
        reject_here(parser, "'in' or 'clear'");
    }
    return fact;
}

bool term_parser_facts(TermParser *parser, const Line *line, Facts *facts, GError **error) {
    start_line(parser, line);
    do {
        if (facts->count == MAX_FACTS)
            reject(parser, "more than %d facts", MAX_FACTS);
        else
            facts->facts[facts->count++] = parse_fact(parser);
    } while (!parser->error && accept(parser, ","));
    return finish_line(parser, 0, error) != NO_TERM;
}

bool term_parser_declare(TermParser *parser, const Line *line, Signature *signature,
                         GError **error) {
    start_line(parser, line);
    signature->arity = signature->immediates = 0;
    for (bool has_more = *peek(parser); has_more && !parser->error;
         has_more = accept(parser, ",")) {
        Type type = TYPE_T;
        accept_type(parser, &type);
        const bool is_immediate = *peek(parser) == 'C';
        signature->immediates |= (uint8_t)(is_immediate << signature->arity);
        if (signature->arity == MAX_OPERANDS)
            reject(parser, "more than %d operands", MAX_OPERANDS);
        else if ((*peek(parser) != '%' && !is_immediate) ||
                 parse_name(parser, type, is_immediate ? FLAG_SYMBOL : 0) != signature->arity)
            reject_here(parser, "a new name");
        else
            signature->operands[signature->arity++] = type;
    }
    return finish_line(parser, 0, error) != NO_TERM;
}

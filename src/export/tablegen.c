// Patterns for LLVM's SelectionDAG. On AArch64 a condition is a mask there, and on HVX a predicate.
#include "export/export.h"

#include "export/opcodes.h"
#include "ir/copy.h"
#include "target/syntax.h"

#include <string.h>

// One rule at one type.
typedef struct {
    const Rule *rule;
    Type t;
    Graph *graph;
    TermId source;
    TermId replacement;
    GHashTable *opcodes;
    GString *needs;
    const char *obstacle; // the first, or NULL
} Writer;

static void give_up(Writer *writer, const char *obstacle) {
    writer->obstacle = writer->obstacle ? writer->obstacle : obstacle;
}

static bool has_predicates(const Writer *writer) {
    return writer->rule->target->has_packets;
}

static void open_typed(Writer *writer, Type type, GString *out) {
    const Type t = writer->t;
    if (type.lanes != t.lanes || (type.bits != 1 && type.bits != t.bits))
        give_up(writer, "it has lanes of several widths");
    if (has_predicates(writer))
        g_string_append_printf(out, "(Vec%c%u ", type.bits == 1 ? 'Q' : 'I', t.bits);
    else
        g_string_append_printf(out, "(v%ui%u ", t.lanes, t.bits);
}

static void append_variable(const Writer *writer, const Term *input, GString *out) {
    const char *registers = !has_predicates(writer)
                                ? (writer->t.lanes * writer->t.bits == 128 ? "V128" : "V64")
                            : input->type.bits == 1 ? "HvxQR"
                                                    : "HvxVR";
    g_string_append_printf(out, "%s:$%c", registers, 'a' + (int)input->imm);
}

// ---- The source

static const char *node_name(Op op) {
    static const char *const NAMES[OP_COUNT] = {[OP_ADD] = "add",
                                                [OP_SUB] = "sub",
                                                [OP_MUL] = "mul",
                                                [OP_AND] = "and",
                                                [OP_OR] = "or",
                                                [OP_XOR] = "xor",
                                                [OP_SELECT] = "vselect",
                                                [OP_SEXT] = "sext",
                                                [OP_ZEXT] = "zext",
                                                [OP_SMIN] = "smin",
                                                [OP_SMAX] = "smax",
                                                [OP_UMIN] = "umin",
                                                [OP_UMAX] = "umax",
                                                [OP_UADD_SAT] = "uaddsat",
                                                [OP_USUB_SAT] = "usubsat",
                                                [OP_SADD_SAT] = "saddsat",
                                                [OP_SSUB_SAT] = "ssubsat",
                                                [OP_ABS] = "abs",
                                                [OP_EQ] = "seteq",
                                                [OP_NE] = "setne",
                                                [OP_UGT] = "setugt",
                                                [OP_UGE] = "setuge",
                                                [OP_ULT] = "setult",
                                                [OP_ULE] = "setule",
                                                [OP_SGT] = "setgt",
                                                [OP_SGE] = "setge",
                                                [OP_SLT] = "setlt",
                                                [OP_SLE] = "setle"};
    return NAMES[op];
}

// TableGen takes a name that stands once and is not used for a slip.
static bool needs_name(const Writer *writer, TermId input) {
    g_autoptr(GArray) order = graph_order(writer->graph, &writer->source, 1);
    uint32_t uses = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *user = &writer->graph->terms[id_at(order, i)];
        for (uint8_t k = 0; k < user->arity; k++)
            uses += user->operands[k] == input;
    }
    return uses > 1 || graph_reaches(writer->graph, writer->replacement, input);
}

static void append_literal(Writer *writer, const Term *term, GString *out) {
    if (term->type.bits > 1 && has_predicates(writer))
        g_string_append_printf(out, "(splat_vector (i32 %d))",
                               (int)bits_signed(term->imm, term->type.bits));
    else if (!has_predicates(writer) && (term->imm == 0 || term->imm == bits_mask(term->type.bits)))
        g_string_append(out, term->imm ? "immAllOnesV" : "immAllZerosV");
    else
        give_up(writer, "it matches a constant that is lowered before selection");
}

static void append_source(Writer *writer, TermId id, bool *is_written, GString *out) {
    const Term term = graph_term(writer->graph, id);
    const bool is_mask = !has_predicates(writer) && term.arity == 1 &&
                         graph_type(writer->graph, term.operands[0]).bits == 1;
    // Two copies in a tree would not have to be equal, if they have a value without a name.
    if (term.arity > 0 && is_written[id])
        give_up(writer, "its source has a value twice");
    is_written[id] = true;
    if (is_mask && term.op == OP_SEXT) {
        append_source(writer, term.operands[0], is_written, out);
        return;
    }
    open_typed(writer, term.type, out);
    if (term.op == OP_INPUT && term.type.bits == 1 && !has_predicates(writer))
        give_up(writer, "nothing shows that a register holds a mask");
    else if (term.op == OP_INPUT && needs_name(writer, id))
        append_variable(writer, &term, out);
    else if (term.op == OP_INPUT)
        g_string_append(out, "srcvalue");
    else if (term.op == OP_CONST)
        append_literal(writer, &term, out);
    else if (!node_name(term.op) || term.flags || is_mask)
        give_up(writer, "its source has an operation or a flag that no node stands for");
    else
        g_string_append_printf(out, "(%s", node_name(term.op));
    for (uint8_t i = 0; i < term.arity; i++)
        append_source(writer, term.operands[i], is_written, g_string_append(out, i ? ", " : " "));
    g_string_append(out, term.arity ? "))" : ")");
}

// ---- The replacement

static void append_result(Writer *writer, TermId id, GString *out);

static void note_needs(Writer *writer, const char *features) {
    g_auto(GStrv) names = g_strsplit(features, " ", -1);
    for (GStrv name = names; *name; name++) {
        g_autofree char *upper = g_ascii_strup(*name, -1);
        g_autofree char *predicate = g_strconcat(", Use", upper, NULL);
        if (!**name || g_str_equal(*name, "hvx"))
            continue;
        if (!g_str_has_prefix(*name, "hvxv"))
            give_up(writer, "it needs a further feature");
        else if (!strstr(writer->needs->str, predicate))
            g_string_append(writer->needs, predicate);
    }
}

static void append_call(Writer *writer, const Term *call, GString *out) {
    const Record *record = target_callee(writer->rule->target, call);
    Bits scalars[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < call->arity; i++) {
        const Term *operand = &writer->graph->terms[call->operands[i]];
        scalars[i] = operand->imm;
        if (record_takes_scalar(record, i) && operand->op != OP_CONST)
            give_up(writer, "it takes a vector for a scalar");
    }
    note_needs(writer, record->features[width_index(writer->t)]);
    g_autofree char *pattern =
        writer->obstacle
            ? NULL
            : opcode_pattern(writer->rule->target, record, writer->t, scalars, writer->opcodes);
    if (!pattern)
        give_up(writer, "one of its records is no single instruction");
    for (const char *at = pattern; at && *at; at++) {
        if (*at == '%')
            append_result(writer, call->operands[*++at - 'a'], out);
        else
            g_string_append_c(out, *at);
    }
}

// A register is read as it is, so a freeze is its operand.
static void append_result(Writer *writer, TermId id, GString *out) {
    const Term term = graph_term(writer->graph, id);
    if (term.op == OP_FREEZE ||
        (term.op == OP_CALL && target_callee(writer->rule->target, &term)->cost == 0)) {
        append_result(writer, term.operands[0], out);
        return;
    }
    g_autofree char *splat =
        term.op == OP_CONST && (term.type.bits > 1 || !has_predicates(writer))
            ? opcode_pattern_of_splat(writer->rule->target, writer->t,
                                      (Bits)bits_signed(term.imm, term.type.bits) &
                                          bits_mask(writer->t.bits))
            : NULL;
    open_typed(writer, term.type, out);
    if (term.op == OP_INPUT)
        append_variable(writer, &term, out);
    else if (term.op == OP_CALL)
        append_call(writer, &term, out);
    else if (splat)
        g_string_append(out, splat);
    else
        give_up(writer, term.op == OP_CONST
                            ? "it needs a constant that takes more than one instruction"
                            : "it builds or reuses an operation of IR");
    g_string_append_c(out, ')');
}

// ---- Rules

static const char *obstacle_of(const Rule *rule) {
    const Graph *graph = rule->graph;
    if (rule->is_by_cost || !rule_is_fold(rule))
        return "it pays only where selection by cost chooses it";
    if (rule_is_on_memory(rule))
        return "it is on memory";
    if (rule->precondition != NO_TERM || rule->facts.count > 0)
        return "it has a precondition";
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->op == OP_INPUT && term->is_compile_time)
            return "it has a symbolic constant";
    return graph->terms[rule->replacement].op == OP_CALL ? NULL
                                                         : "it ends in no machine instruction";
}

// Returns the obstacle, if it adds nothing.
static const char *append_pattern(const Rule *rule, Type t, GHashTable *opcodes, GString *out) {
    const RegisterClass *registers = target_class_of(rule->target, t);
    if (!t.lanes || type_is_scalable(t) ||
        registers != target_vector_class(rule->target, TYPE_INT, NULL))
        return "it is not for NEON or 128-byte HVX";
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) copier = copier_new(rule->graph, graph);
    g_autoptr(GString) needs = g_string_new(rule->target->has_packets ? "UseHVX128B" : "HasNEON");
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(GString) result = g_string_new(NULL);
    copier->t = t;
    copier->folds = true;
    Writer writer = {rule,          t, graph, copier_copy(copier, rule->source), .opcodes = opcodes,
                     .needs = needs};
    writer.replacement = copier_copy(copier, rule->replacement);
    g_autofree bool *is_written = g_new0(bool, graph->count);
    append_source(&writer, writer.source, is_written, source);
    append_result(&writer, writer.replacement, result);
    if (!writer.obstacle)
        g_string_append_printf(out, "def : Pat<%s,\n          %s>,\n      Requires<[%s]>;\n",
                               source->str, result->str, needs->str);
    return writer.obstacle;
}

GString *export_tablegen(const GPtrArray *rules, uint32_t *written, GError **error) {
    const Target *target = ((const Rule *)rules->pdata[0])->target;
    g_autoptr(GHashTable) opcodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) out =
        g_string_new("// Written by `foldry emit`. Include it after the target's own .td file.\n");
    g_autoptr(GString) left_out = g_string_new(NULL);
    *written = 0;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->target != target || target_is_generic(target)) {
            fail(error, "patterns are for one machine; choose it with --target");
            return NULL;
        }
        g_autoptr(GString) patterns = g_string_new(NULL);
        const char *general = obstacle_of(rule);
        const char *obstacle = general;
        for (uint32_t k = 0; k < rule->types.count && !general; k++) {
            const char *own = append_pattern(rule, rule->types.types[k], opcodes, patterns);
            obstacle = obstacle ? obstacle : own;
        }
        g_autofree char *name =
            g_strcanon(g_strdup(rule->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
        if (patterns->len > 0)
            g_string_append_printf(out, "\n// %s\n%s", name, patterns->str);
        else
            g_string_append_printf(left_out, "// %s: %s\n", name, obstacle);
        *written += patterns->len > 0;
    }
    if (left_out->len > 0)
        g_string_append_printf(out, "\n// These rules are left out.\n%s", left_out->str);
    return g_steal_pointer(&out);
}

#include "enum/family.h"

#include "enum/space.h"
#include "ir/cell.h"
#include "ir/commute.h"
#include "ir/copy.h"
#include "ir/typecheck.h"
#include "ir/zip.h"
#include "target/intrinsic.h"

#include <string.h>

enum { MAX_PATTERN_INSTRUCTIONS = 8, MAX_TILE_INPUTS = 8 };

static const char *const GOALS[FAMILY_GOAL_COUNT] = {"cheaper", "narrower", "tiles"};

static const DocumentFormat FORMAT = {"foldry-family", 4, (const char *const[]){"Pattern", NULL}};

static void pattern_free(Pattern *pattern) {
    graph_free(pattern->graph);
    g_array_unref(pattern->samples);
    g_free(pattern);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

void family_free(Family *family) {
    g_free(family->name);
    g_free(family->left_out);
    g_ptr_array_unref(family->patterns);
    g_free(family);
}

static bool read_sample(const Line *line, char *text, Pattern *pattern, GError **error) {
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(text), 0, 0);
    Sample sample = {0};
    bool is_valid =
        g_strv_length(words) >= pattern->symbol_count && g_strv_length(words) <= MAX_SYMBOLS;
    for (uint32_t i = 0; is_valid && i < pattern->symbol_count; i++) {
        gint64 value = 0;
        is_valid = g_ascii_string_to_signed(words[i], 10, INT8_MIN, INT8_MAX, &value, NULL);
        sample.values[i] = (int8_t)value;
    }
    for (guint i = 0; i < pattern->samples->len; i++)
        if (is_valid &&
            memcmp(&g_array_index(pattern->samples, Sample, i), &sample, sizeof sample) == 0)
            return true;
    g_array_append_val(pattern->samples, sample);
    return is_valid || line_fail(line, error, "the sample '%s' needs %u number(s) from -128 to 127",
                                 text, pattern->symbol_count);
}

static bool read_samples(Stanza stanza, Pattern *pattern, GError **error) {
    if (graph_has_op(pattern->graph, pattern->root, OP_MEMBER) ||
        graph_zips(pattern->graph, pattern->root) ||
        (graph_has_op(pattern->graph, pattern->root, OP_SPAN) &&
         pattern->symbol_count == MAX_SYMBOLS))
        return true;
    if (pattern->symbol_count == 0) {
        g_array_set_size(pattern->samples, 1);
        return true;
    }
    const Line *line = stanza_require(stanza, "Samples", stanza.lines, error);
    if (!line)
        return false;
    g_auto(GStrv) samples = g_strsplit(line->text, ",", -1);
    for (GStrv sample = samples; *sample; sample++)
        if (!read_sample(line, *sample, pattern, error))
            return false;
    return pattern->samples->len > 0 || line_fail(line, error, "expected at least one sample");
}

static const char *term_problem(const Pattern *pattern, const Term *term) {
    if (term->type.lanes != LANES_OF_T || (!type_is_relative(term->type) && term->type.bits != 1))
        return "a pattern's values have type T, W, H or i1";
    if (term->op == OP_FREEZE || op_has(term->op, TRAIT_CROSSES_LANES) ||
        op_has(term->op, TRAIT_DIVIDES))
        return "a pattern may not freeze, divide or cross lanes";
    if (term->op == OP_INPUT && term->flags & FLAG_SYMBOL && pattern->symbol_count == MAX_SYMBOLS)
        return "a pattern has at most two symbolic constants";
    return NULL;
}

static const char *set_problem(const Graph *graph) {
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        if (term->op == OP_INPUT && term->imm > 0 && !term->is_compile_time)
            return "a pattern with a set has no variable but the byte";
        for (uint8_t i = 0; term->op == OP_MEMBER && i < term->arity; i++)
            if (graph->terms[term->operands[i]].op != OP_INPUT ||
                graph->terms[term->operands[i]].imm != i ||
                graph_is_compile_time(graph, term->operands[i]) != (i > 0))
                return "a set is written 'member %a, C1, C2, C3'";
    }
    return graph_type_error(graph, type_int(SAMPLE_BITS));
}

static const char *inspect_pattern(Pattern *pattern, const Target *target) {
    const Graph *graph = pattern->graph;
    if (graph_has_op(graph, pattern->root, OP_MEMBER))
        return set_problem(graph);
    if (graph_has_trait(graph, pattern->root, TRAIT_ON_MEMORY) &&
        cell_source_problem(graph, pattern->root))
        return cell_source_problem(graph, pattern->root);
    bool has_t = false;
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        if (term_problem(pattern, term))
            return term_problem(pattern, term);
        has_t |= term->type.bits == BITS_OF_T;
        if (term->op == OP_INPUT && term->flags & FLAG_SYMBOL)
            pattern->symbols[pattern->symbol_count++] = id;
        else if (term->op == OP_INPUT)
            pattern->variable_count++;
    }
    const uint32_t size = graph_instruction_count(graph, pattern->root);
    if (size == 0 || size > MAX_PATTERN_INSTRUCTIONS || pattern->variable_count > MAX_INPUTS ||
        !has_t)
        return "a pattern has 1 to 8 instructions, at most 12 variables, and a value of type T";
    const char *problem = graph_type_error(
        graph,
        type_int(graph_has_trait(graph, pattern->root, TRAIT_READS_FLOATS) ? 32 : SAMPLE_BITS));
    return problem || !graph_has_op(graph, pattern->root, OP_CALL)
               ? problem
               : intrinsics_problem(target, graph, &pattern->root, 1);
}

static const char *inspect_tile_pattern(const Pattern *pattern) {
    const Graph *graph = pattern->graph;
    uint32_t input_count = 0;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        if (!type_lanes_per_t(term->type) ||
            (term->op > OP_CTTZ && term->op != OP_CALL && term->op != OP_FSHL &&
             !op_works_on_pairs(term->op)) ||
            op_has(term->op, TRAIT_DIVIDES))
            return "a tile's pattern works on integers, lane by lane or pair by pair, and does not "
                   "divide";
        input_count += term->op == OP_INPUT;
    }
    const uint32_t size = graph_instruction_count(graph, pattern->root);
    return size == 0 || size > MAX_PATTERN_INSTRUCTIONS || input_count > MAX_TILE_INPUTS
               ? "a tile's pattern has 1 to 8 instructions, and at most 8 variables and constants"
               : NULL;
}

static bool read_conditions(Stanza stanza, TermParser *parser, Pattern *pattern, GError **error) {
    const Line *condition = stanza_find(stanza, "Pre");
    const Line *facts = stanza_find(stanza, "Known");
    term_parser_close_inputs(parser);
    pattern->precondition = condition ? term_parser_condition(parser, condition, error) : NO_TERM;
    return (!condition || pattern->precondition != NO_TERM) &&
           (!facts || term_parser_facts(parser, facts, &pattern->facts, error));
}

static bool is_types_line(const Line *line) {
    return line->key && g_str_has_prefix(line->key, "Types ");
}

static bool is_instructions_line(const Line *line) {
    return line->key && g_str_has_prefix(line->key, "Instructions ");
}

// A misspelt target would silently leave its patterns out.
static bool check_keys(Stanza stanza, GError **error) {
    for (const Line *line = stanza.lines; line < stanza.lines + stanza.count; line++) {
        if (line->key && stanza_find(stanza, line->key) != line)
            return line_fail(line, error, "'%s:' is given twice", line->key);
        const char *name =
            is_types_line(line) || is_instructions_line(line) ? strchr(line->key, ' ') + 1 : NULL;
        if (name && !target_named(name, NULL))
            return line_fail(line, error, "unknown target '%s'", name);
    }
    return true;
}

// A pattern that lists types is only for the targets that it lists them for.
static bool is_for(Stanza stanza, const char *types_key) {
    for (size_t i = 0; i < stanza.count; i++)
        if (is_types_line(&stanza.lines[i]))
            return stanza_find(stanza, types_key) != NULL;
    return true;
}

static bool find_body(Stanza stanza, bool is_tile, Stanza *body, GError **error) {
    const Line *last_key = stanza.lines;
    while (last_key + 1 < stanza.lines + stanza.count && last_key[1].key)
        last_key++;
    *body = stanza_body_after(stanza, last_key);
    for (const Line *line = stanza.lines + 1; line < stanza.lines + stanza.count; line++) {
        if (!line->key && line >= body->lines + body->count)
            return line_fail(line, error, "the pattern's lines must stand together");
        const bool is_own = is_tile ? line_has_key(line, "Pre") || line_has_key(line, "Known")
                                    : line_has_key(line, "Samples");
        if (line->key && !is_own && !is_types_line(line))
            return line_fail(line, error, "expected %s or 'Types TARGET:', not '%s:'",
                             is_tile ? "'Pre:', 'Known:'" : "'Samples:'", line->key);
    }
    return true;
}

static Pattern *read_pattern(Stanza stanza, const Target *target, bool is_tile, const Line *types,
                             GError **error) {
    g_autoptr(Pattern) pattern = g_new0(Pattern, 1);
    pattern->title = g_intern_string(stanza.lines->text);
    pattern->graph = graph_new();
    pattern->samples = g_array_new(FALSE, TRUE, sizeof(Sample));
    Stanza body;
    if (!find_body(stanza, is_tile, &body, error) ||
        (types && !type_list_read(types, &pattern->types, error)))
        return NULL;
    g_autoptr(TermParser) parser = term_parser_new(pattern->graph, target->callees);
    pattern->root = term_parser_block(parser, body, stanza.lines, error);
    if (pattern->root == NO_TERM || !read_conditions(stanza, parser, pattern, error))
        return NULL;
    const char *problem =
        is_tile ? inspect_tile_pattern(pattern) : inspect_pattern(pattern, target);
    if (problem)
        line_fail(stanza.lines, error, "%s", problem);
    return !problem && (is_tile || read_samples(stanza, pattern, error)) ? g_steal_pointer(&pattern)
                                                                         : NULL;
}

static bool take_instructions(Family *family, const Target *target, const Line *line,
                              GError **error) {
    g_auto(GStrv) wildcards = g_strsplit_set(line->text, ", \t", -1);
    for (GStrv wildcard = wildcards; *wildcard; wildcard++) {
        bool names_any = !**wildcard;
        for (uint32_t i = 0; i < target->callees.count; i++) {
            const bool is_named =
                g_pattern_match_simple(*wildcard, target->records[i].signature.name);
            family->left_out[i] &= !is_named;
            names_any |= is_named;
        }
        if (!names_any)
            return line_fail(line, error, "%s has no instruction '%s'", target->name, *wildcard);
    }
    return true;
}

// The list may go on over the lines after its key. A user's own records are never left out.
static bool read_instructions(Family *family, Stanza header, const Target *target, GError **error) {
    g_autofree char *key = g_strconcat("Instructions ", target->name, NULL);
    const Line *first = stanza_find(header, key);
    family->left_out = g_new0(bool, target->callees.count + 1);
    if (!first)
        return true;
    if (family->goal != FAMILY_CHEAPER)
        return line_fail(first, error, "only the search for folds takes a list of instructions");
    for (uint32_t i = 0; i < (target->base ? target->base : target)->callees.count; i++)
        family->left_out[i] = true;
    for (size_t i = 0; i <= stanza_body_after(header, first).count; i++)
        if (!take_instructions(family, target, first + i, error))
            return false;
    return true;
}

static bool read_header(Family *family, const Document *document, const char *key, GError **error) {
    for (size_t i = 0; i < document->header.count; i++) {
        const Line *line = &document->header.lines[i];
        if (is_instructions_line(line))
            i += stanza_body_after(document->header, line).count;
        else if (!line_has_key(line, "Family") && !line_has_key(line, "Goal") &&
                 !is_types_line(line))
            return line_fail(line, error,
                             "expected 'Family:', 'Goal:', 'Types TARGET:', 'Instructions TARGET:' "
                             "or 'Pattern:'");
    }
    if (!check_keys(document->header, error))
        return false;
    const Line *name = stanza_require(document->header, "Family", &document->start, error);
    const Line *types =
        name ? stanza_require(document->header, key, &document->start, error) : NULL;
    if (!types)
        return false;
    const Line *goal = stanza_find(document->header, "Goal");
    while (goal && !g_str_equal(goal->text, GOALS[family->goal]))
        if (++family->goal == FAMILY_GOAL_COUNT)
            return line_fail(goal, error, "the goal is 'cheaper', 'narrower' or 'tiles'");
    family->name = g_strdup(name->text);
    return type_list_read(types, &family->types, error);
}

Family *family_parse(const char *path, const char *text, size_t size, const Target *target,
                     GError **error) {
    g_autoptr(Document) document = document_parse(path, text, size, &FORMAT, error);
    g_autoptr(Family) family = g_new0(Family, 1);
    family->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
    g_autofree char *key = g_strconcat("Types ", target->name, NULL);
    if (!document || !read_header(family, document, key, error) ||
        !read_instructions(family, document->header, target, error))
        return NULL;
    g_autoptr(GHashTable) seen = key_table_new(NULL);
    for (size_t i = 0; i < document->stanza_count; i++) {
        const Stanza stanza = document->stanzas[i];
        if (!check_keys(stanza, error))
            return NULL;
        if (!is_for(stanza, key))
            continue;
        const bool is_tile = family->goal == FAMILY_TILES;
        g_autoptr(Pattern) pattern =
            read_pattern(stanza, target, is_tile, stanza_find(stanza, key), error);
        if (!pattern)
            return NULL;
        const bool has_calls = !is_tile && graph_has_op(pattern->graph, pattern->root, OP_CALL);
        if (family->patterns->len > 0 && has_calls != family->is_in_intrinsics) {
            line_fail(stanza.lines, error,
                      "a family's patterns are all of machine instructions, or none is");
            return NULL;
        }
        family->is_in_intrinsics = has_calls;
        if (is_tile || g_hash_table_add(seen, graph_canonical_key(pattern->graph, pattern->root)))
            g_ptr_array_add(family->patterns, g_steal_pointer(&pattern));
    }
    if (family->patterns->len > 0)
        return g_steal_pointer(&family);
    line_fail(&document->start, error, "the family has no 'Pattern:' for %s", target->name);
    return NULL;
}

Family *family_load(const char *name, const Target *target, GError **error) {
    const EmbeddedFile *file = embedded_find(FAMILY_FILES, name);
    if (file)
        return family_parse(name, file->text, strlen(file->text), target, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = file_read(name, &cause);
    if (text)
        return family_parse(file_label(name), text->str, text->len, target, error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (file = FAMILY_FILES; file->name; file++)
        g_string_append_printf(known, " %s", file->name);
    fail(error, "%s; the built-in families are:%s", cause->message, known->str);
    return NULL;
}

// The matcher takes only predicates that are alike within each lane, and undef is not.
static bool is_matched_at(const Target *target, const Graph *graph, const Term *call, Type t) {
    for (uint8_t i = 0; i < call->arity && t.bits > 8; i++)
        if (graph->terms[call->operands[i]].op == OP_UNDEF &&
            graph_type(graph, call->operands[i]).bits == 1)
            return false;
    return record_exists_at(target_callee(target, call), t);
}

bool pattern_exists_at(const Pattern *pattern, const Target *target, Type t) {
    const Graph *graph = pattern->graph;
    for (TermId id = 0; id < graph->count; id++)
        if (graph->terms[id].op == OP_CALL && !is_matched_at(target, graph, &graph->terms[id], t))
            return false;
    return (pattern->types.count == 0 || type_list_has(&pattern->types, t)) &&
           !graph_type_error(graph, t);
}

TermId pattern_instantiate(const Pattern *pattern, Sample sample, Type t, Graph *to) {
    g_autoptr(Copier) copier = copier_new(pattern->graph, to);
    copier->t = t;
    copier->folds = true;
    for (uint32_t i = 0; i < pattern->symbol_count; i++) {
        const Type type = type_instantiate(graph_type(pattern->graph, pattern->symbols[i]), t);
        copier_bind(copier, pattern->symbols[i],
                    graph_const(to, type, (Bits)(SignedBits)sample.values[i]));
    }
    const TermId memory = cell_memory_of(pattern->graph, pattern->root);
    if (memory != NO_TERM)
        copier_bind(copier, memory,
                    graph_input(to, t, (uint32_t)pattern->graph->terms[memory].imm,
                                cell_known_flags(pattern->graph)));
    const TermId root = copier_copy(copier, pattern->root);
    return memory == NO_TERM || cell_is_state(to, root)
               ? root
               : cell_keep(to, cell_state_before(to, root), root);
}

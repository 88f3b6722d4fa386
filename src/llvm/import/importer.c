#include "llvm/import/importer.h"

enum { MAX_TERMS = 1 << 21, INSTANCE_BITS = 16 };

static void G_GNUC_PRINTF(2, 0) keep_first(char **text, const char *format, va_list arguments) {
    if (!*text)
        *text = g_strdup_vprintf(format, arguments);
}

TermId refuse(Importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    keep_first(&importer->interface->pair->unsupported, format, arguments);
    va_end(arguments);
    return truth(importer, false);
}

void doubt(Importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    keep_first(&importer->interface->pair->doubt, format, arguments);
    va_end(arguments);
}

void doubt_attribute(Importer *importer, const char *name) {
    doubt(importer, "the two differ unless the attribute %s allows it, and that is not modelled",
          name);
}

bool is_refused(const Importer *importer) {
    return importer->interface->pair->unsupported != NULL;
}

void check_effort(Importer *importer) {
    Pair *pair = importer->interface->pair;
    if (importer->graph->count > MAX_TERMS)
        refuse(importer, "more than %d terms", MAX_TERMS);
    if (paths_overflowed(&importer->interface->paths))
        refuse(importer, "so many paths");
    if (!pair->unsupported && deadline_passed(importer->interface->deadline)) {
        refuse(importer, "the time ran out");
        pair->timed_out = true;
    }
}

Path here(const Importer *importer) {
    return path_where(&importer->interface->paths, importer->place.is_reached);
}

Path given_here(const Importer *importer, Path path) {
    return path_given(&importer->interface->paths, path, here(importer));
}

TermId truth(const Importer *importer, bool value) {
    return graph_const(importer->graph, TYPE_BOOL, value);
}

TermId when(const Importer *importer, TermId condition, TermId if_true, TermId if_false) {
    if (condition == truth(importer, true) || if_true == if_false)
        return if_true;
    if (condition == truth(importer, false))
        return if_false;
    return if_true == truth(importer, true) && if_false == truth(importer, false)
               ? condition
               : graph_select(importer->graph, condition, if_true, if_false);
}

TermId either_of(const Importer *importer, TermId a, TermId b) {
    return when(importer, a, truth(importer, true), b);
}

TermId negation(const Importer *importer, TermId condition) {
    return when(importer, condition, truth(importer, false), truth(importer, true));
}

TermId or_zero(const Importer *importer, TermId value) {
    return graph_binary(importer->graph, OP_THAW, value,
                        graph_const(importer->graph, graph_type(importer->graph, value), 0));
}

void require(Importer *importer, TermId condition) {
    const TermId always = graph_const(importer->graph, graph_type(importer->graph, condition), 1);
    const TermId guarded = when(importer, importer->place.is_reached, condition, always);
    if (guarded == always)
        return;
    program_require(importer->graph, &importer->program, guarded);
    if (importer->side == SIDE_TARGET && importer->instruction && !importer->interface->pairing)
        g_array_append_vals(
            importer->interface->pair->demands,
            &(NamedValue){instruction_label(importer, importer->instruction), guarded, NO_TERM}, 1);
    g_array_append_vals(importer->conditions, &(Guarded){here(importer), condition}, 1);
    g_ptr_array_add(importer->askers, importer->instruction);
}

bool is_settled(const Importer *importer, TermId value) {
    const Term *term = &importer->graph->terms[value];
    return term->op == OP_CONST || (term->op == OP_INPUT && term->flags & FLAG_NOUNDEF);
}

// Two uses of a value are equal, and not poison, just when it is neither undef nor poison.
TermId require_settled(Importer *importer, TermId value) {
    const Term term = graph_term(importer->graph, value);
    if (is_settled(importer, value))
        return value;
    const TermId settled = importer->interface->machine
                               ? value
                               : graph_unary(importer->graph, OP_SETTLE, term.type, value);
    require(importer, graph_binary(importer->graph, OP_EQ, settled, value));
    return settled;
}

// Instances are counted among equal terms, so that the two sides share what they have in common.
// A choice that is made in each trip of a loop is not one that is made before it.
TermId add_term(Importer *importer, Term term) {
    if (!term_chooses(&term) && term.op != OP_SETTLE)
        return graph_add(importer->graph, term);
    term.imm = imm_with_instance(term.imm, importer->loop << INSTANCE_BITS);
    const TermId first = graph_add(importer->graph, term);
    importer->choice_count++;
    if (importer->joins_choices)
        return first;
    gpointer key = GUINT_TO_POINTER(first);
    const uint32_t instance = GPOINTER_TO_UINT(g_hash_table_lookup(importer->choosers, key));
    g_hash_table_insert(importer->choosers, key, GUINT_TO_POINTER(instance + 1));
    importer->repeats_choice |= instance > 0;
    term.imm = imm_with_instance(term.imm, instance);
    return graph_add(importer->graph, term);
}

void reserve_instance(Importer *importer, TermId chooser) {
    Term term = graph_term(importer->graph, chooser);
    const uint32_t instance = (uint32_t)(term.imm >> 64 & bits_mask(INSTANCE_BITS));
    term.imm ^= imm_with_instance(0, instance);
    gpointer key = GUINT_TO_POINTER(graph_add(importer->graph, term));
    if (GPOINTER_TO_UINT(g_hash_table_lookup(importer->choosers, key)) <= instance)
        g_hash_table_insert(importer->choosers, key, GUINT_TO_POINTER(instance + 1));
}

uint32_t loop_of_choice(const Importer *importer, TermId chooser) {
    return (uint32_t)(importer->graph->terms[chooser].imm >> (64 + INSTANCE_BITS));
}

TermId shared_input(Importer *importer, const char *key, const char *name, Type type,
                    uint16_t flags) {
    GHashTable *inputs = importer->interface->inputs;
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(inputs, key, NULL, &known))
        return type_equal(graph_type(importer->graph, GPOINTER_TO_UINT(known)), type)
                   ? GPOINTER_TO_UINT(known)
                   : refuse(importer, "a change of the type of %s", name);
    const TermId input = graph_input(importer->graph, type, g_hash_table_size(inputs),
                                     flags | (importer->interface->is_concrete ? FLAG_NOUNDEF : 0));
    if (name)
        graph_set_name(importer->graph, input, name);
    if (type.kind == TYPE_POINTER)
        g_array_append_vals(importer->interface->foreign, &(Foreign){input, false}, 1);
    g_hash_table_insert(inputs, g_strdup(key), GUINT_TO_POINTER(input));
    return input;
}

void observe(Importer *importer, const char *key, const char *label, TermId condition,
             TermId value) {
    GArray *observations = importer->interface->pair->observations;
    const Type type = graph_type(importer->graph, value);
    gpointer index = NULL;
    if (!g_hash_table_lookup_extended(importer->interface->observations, key, NULL, &index)) {
        const TermId zero = graph_const(importer->graph, type, 0);
        index = GUINT_TO_POINTER(observations->len);
        g_hash_table_insert(importer->interface->observations, g_strdup(key), index);
        g_array_append_vals(observations, &(Observation){g_strdup(label), {zero, zero}}, 1);
    }
    TermId *seen =
        &g_array_index(observations, Observation, GPOINTER_TO_UINT(index)).values[importer->side];
    if (!type_equal(graph_type(importer->graph, *seen), type))
        refuse(importer, "a change of the type of %s", label ? label : "the result");
    *seen = when(importer, condition, value, *seen);
}

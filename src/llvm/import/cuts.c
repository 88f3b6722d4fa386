#include "llvm/import/cuts.h"

#include "llvm/import/event.h"
#include "llvm/import/locals.h"
#include "llvm/import/relations.h"

void cut_free(Cut *cut) {
    g_array_unref(cut->carried);
    g_array_unref(cut->dead_locals);
    g_free(cut);
}

void effects_free(Effects *effects) {
    g_array_unref(effects->writes);
    g_hash_table_unref(effects->escapes);
    g_free(effects);
}

// One term for each field of each phi.
static GArray *carried_terms(Importer *importer, const Arrival *arrival) {
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < arrival->values->len; i++) {
        const Fields value = use_whole(importer, g_array_index(arrival->values, Fields, i), true);
        g_array_append_vals(terms, value.at, value.count);
        for (uint32_t field = 0; field < value.count && importer->side == SIDE_SOURCE; field++)
            if (!importer->interface->pairing->is_survey &&
                !excerpts_may_cut(&importer->interface->pairing->lemmas.excerpts, value.at[field]))
                refuse(importer, "a phi has lanes that may be undef together");
    }
    return terms;
}

// The two go round together, so the target is stuck only where the source is.
static void check_progress(Importer *importer, const Cut *source, const Cut *target) {
    const Effects *effects =
        g_hash_table_lookup(importer->interface->pairing->effects, source->header);
    const bool must_end =
        source->must_end || (source->must_progress && effects && !effects->has_events);
    if ((target->must_progress && !source->must_progress) || (target->must_end && !must_end))
        refuse(importer, "only the target promises that the loop at %s ends",
               name_of(importer, LLVMBasicBlockAsValue(target->header)));
}

static void carry(Importer *importer, Cut *cut, const Cut *source, Arrival *arrival) {
    g_autoptr(GArray) firsts = carried_terms(importer, arrival);
    LLVMValueRef phi = LLVMGetFirstInstruction(cut->header);
    for (guint i = 0; i < arrival->values->len; i++, phi = LLVMGetNextInstruction(phi)) {
        Fields *value = &g_array_index(arrival->values, Fields, i);
        value->ties = 0;
        for (uint32_t field = 0; field < value->count; field++) {
            Carried carried = {phi, id_at(firsts, cut->carried->len), .partner = NO_PARTNER};
            g_autofree char *key =
                g_strdup_printf("phi %u %u %u", importer->side, cut->number, cut->carried->len);
            carried.value = source ? relate(importer, source, cut, &carried) : NO_TERM;
            if (carried.value == NO_TERM)
                carried.value = shared_input(importer, key, NULL,
                                             graph_type(importer->graph, carried.first), 0);
            value->at[field] = carried.value;
            g_array_append_val(cut->carried, carried);
        }
    }
}

Cut *cut_enter(Importer *importer, const Outline *outline, FlowNode header, Arrival *arrival) {
    Pairing *pairing = importer->interface->pairing;
    importer->place = arrival->place;
    const Event event = event_begin(importer, "a loop", "", "");
    Cut *cut = g_new(Cut, 1);
    *cut =
        (Cut){.header = outline->blocks->pdata[header],
              .number = event.first,
              .around = importer->loop,
              .first_term = importer->graph->count,
              .entered = arrival->place.is_reached,
              .carried = g_array_new(FALSE, FALSE, sizeof(Carried)),
              .must_progress = loop_must_progress(outline, header, importer->side == SIDE_TARGET),
              .must_end = attribute_at(importer->function, FUNCTION_INDEX, "willreturn"),
              .dead_locals = locals_dead(importer, outline, header),
              .event_count = importer->event_count -= 1};
    const bool is_paired = importer->side == SIDE_TARGET && !pairing->is_survey;
    const Cut *source = is_paired ? source_cut(importer, cut->number) : NULL;
    g_ptr_array_add(pairing->cuts[importer->side], cut);
    if (source)
        check_progress(importer, source, cut);
    else if (is_paired)
        refuse(importer, "the source has no loop like the one at %s",
               name_of(importer, LLVMBasicBlockAsValue(cut->header)));
    carry(importer, cut, source, arrival);
    const Effects *effects =
        pairing->is_survey ? NULL : g_hash_table_lookup(pairing->effects, cut->header);
    locals_escape(importer, effects ? effects->escapes : NULL);
    log_loop(importer, cut->number, effects ? effects->writes : NULL,
             !effects || effects->has_events);
    cut->log_length = importer->log->len;
    importer->loop = cut->number;
    event_end(&event);
    arrival->place = importer->place;
    return cut;
}

static void note_effects(Importer *importer, const Cut *cut) {
    Effects *effects = g_new(Effects, 1);
    *effects = (Effects){g_array_new(FALSE, FALSE, sizeof(Entry)), locals_escaped(importer),
                         importer->event_count != cut->event_count};
    for (guint i = cut->log_length; i < importer->log->len; i++)
        if (g_array_index(importer->log, Entry, i).writes ||
            g_array_index(importer->log, Entry, i).resets)
            g_array_append_vals(effects->writes, &g_array_index(importer->log, Entry, i), 1);
    g_hash_table_insert(importer->interface->pairing->effects, cut->header, effects);
}

void cut_close(Importer *importer, const Outline *outline, Cut *cut, const Arrival *again) {
    const Pairing *pairing = importer->interface->pairing;
    importer->loop = cut->around;
    if (pairing->is_survey)
        note_effects(importer, cut);
    if (!again)
        return;
    importer->place = again->place;
    g_autofree char *key = g_strdup_printf("%u", cut->number);
    const Event event = event_begin(importer, "the next trip", "", key);
    importer->event_count--;
    g_autoptr(GArray) nexts = carried_terms(importer, again);
    cut->end = event.first;
    cut->goes_round = again->place.is_reached;
    for (guint i = 0; i < nexts->len; i++)
        g_array_index(cut->carried, Carried, i).next = id_at(nexts, i);
    // Each trip was taken to begin with those alive that are so on entry.
    if (!pairing->is_survey &&
        !locals_are_as_before(importer, outline, outline_node(outline, cut->header),
                              cut->dead_locals))
        refuse(importer, "a lifetime begins in one trip of a loop and ends in another");
    if (importer->side == SIDE_TARGET && !pairing->is_survey && !is_refused(importer))
        check_relations(importer, source_cut(importer, cut->number), cut);
    log_loop(importer, cut->end, NULL, false);
    stop_if(importer, truth(importer, true));
}

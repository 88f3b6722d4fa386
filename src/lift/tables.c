// Jumps through tables. What is loaded from a table is an unknown, of which the lifter remembers
// which entry it is on which path. A jump has to use it just as the table's entries are written.
#include "lift/lifter.h"

#include "ir/sum.h"
#include "ir/value.h"

static uint32_t place_of(const Lifter *lifter, const char *label) {
    uint32_t place = 0;
    if (!listing_find_label(lifter->listing, label, &place))
        lifted_refuse(lifter->lifted, "a jump to %s, which is not in the file", label);
    return place;
}

const JumpTable *table_named_by(const Lifter *lifter, const Match *match) {
    for (const Operand *operand = match->operands; operand < match->operands + match->count;
         operand++) {
        const Datum *datum =
            operand->symbol ? g_hash_table_lookup(lifter->listing->data, operand->symbol) : NULL;
        const JumpTable *table = operand->inner ? table_named_by(lifter, operand->inner)
                                 : datum        ? datum->table
                                                : NULL;
        if (table)
            return table;
    }
    return NULL;
}

TermId load_from_table(Lifter *lifter, const Area *area, const MachineAccess *access) {
    const JumpTable *table = area->datum->table;
    const Type type = type_int(table->entry_size * CHAR_BIT);
    if (access->size != table->entry_size || access->alignment > area->alignment)
        lifted_refuse(lifter->lifted, "an access to a jump table that is no load of an entry");
    const Sum depth = depth_in(lifter, access->address, (Place){area, 0, true});
    const Value varying = {lifter->graph,
                           sum_term(&depth, lifter->graph, isa_word(lifter->lifted->isa))};
    const Dispatch dispatch = {
        table, lifted_add_unknown(lifter->lifted, type, "an entry of a jump table"),
        add_constant(lifter->graph, varying.id, depth.constant), access->is_reached};
    const Value offset = {lifter->graph, dispatch.offset};
    const Value is_entry =
        bit_and(below(offset, like(offset, (SignedBits)table->labels->len * table->entry_size)),
                is_zero(bit_and(offset, like(offset, table->entry_size - 1))));
    forbid(lifter, path_and(&lifter->paths, access->is_reached,
                            path_not(&lifter->paths, restated_path(lifter, is_entry.id))));
    g_array_append_val(lifter->dispatches, dispatch);
    return piece_of(lifter->graph, dispatch.entry, 0, type_vector(access->size, CHAR_BIT));
}

// An entry of less than 4 bytes has no sign, as long as no label lies before the base.
static bool is_target_of(Lifter *lifter, const Dispatch *dispatch, TermId address) {
    const JumpTable *table = dispatch->table;
    const Type word = isa_word(lifter->lifted->isa);
    const bool has_sign = table->entry_size >= sizeof(int32_t);
    for (guint i = 0; !has_sign && i < table->labels->len; i++)
        if (!table->base ||
            place_of(lifter, table->labels->pdata[i]) < place_of(lifter, table->base))
            return false;
    const Value entry =
        resize_by(has_sign ? OP_SEXT : OP_ZEXT, (Value){lifter->graph, dispatch->entry}, word.bits);
    Sum gap = {0};
    sum_add(&gap, lifter->graph, address, 1);
    sum_add(&gap, lifter->graph, entry.id, UINT64_MAX << table->shift);
    if (table->base)
        sum_add(&gap, lifter->graph, symbol_address(lifter, table->base), UINT64_MAX);
    return !gap.overflowed && gap.count == 0 && !(gap.constant & bits_mask(word.bits));
}

GArray *jumps_through(Lifter *lifter, const JumpTable *table, const Jump *jump) {
    const Paths *paths = &lifter->paths;
    const Dispatch *found = NULL;
    for (guint i = 0; i < lifter->dispatches->len; i++) {
        const Dispatch *each = &g_array_index(lifter->dispatches, Dispatch, i);
        if (each->table == table && path_implies(paths, jump->path, each->path) &&
            is_target_of(lifter, each, jump->address))
            found = each;
    }
    if (!found)
        return NULL;
    GArray *jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    const Value offset = {lifter->graph, found->offset};
    // What is left at the last entry is that one, as the load has seen to.
    lifter->path = jump->path;
    for (guint i = 0; i < table->labels->len; i++) {
        const Value is_this = equal(offset, like(offset, (SignedBits)i * table->entry_size));
        const Path taken =
            i + 1 < table->labels->len ? restated_path(lifter, is_this.id) : paths->always;
        const Jump one = {path_and(paths, lifter->path, taken), table->labels->pdata[i], NO_TERM,
                          false};
        g_array_append_val(jumps, one);
        lifter->path = path_and(paths, lifter->path, path_not(paths, taken));
    }
    return jumps;
}

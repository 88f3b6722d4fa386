#include "llvm/import/schedule.h"

#include "ir/pieces.h"
#include "ir/sum.h"
#include "ir/value.h"
#include "llvm/import/memory.h"

enum { MOST_PHIS_DEEP = 4 };

// Where the code has made an access of the source.
typedef struct {
    Entry entry;
    guint index; // in the log
    Path *bytes;
    Path any;
    Path all;
} Step;

struct Schedule {
    Importer *source;
    Importer *code;
    const Paths *paths;
    CodeMatcher *matcher;
    GArray *steps;
    Path *calls; // where each is made
};

// Some bytes of a step, which are those of an access of the code from `start` on.
typedef struct {
    Step *step;
    uint32_t offset;
    uint32_t start;
    uint32_t size;
    Path path;
} Piece;

// An address or a length is made of values that read as zero if they are poison.
static TermId unanchored(Graph *graph, TermId id) {
    const Term term = graph_term(graph, id);
    if (term.op == OP_ZEXT)
        return graph_unary(graph, OP_ZEXT, term.type, unanchored(graph, term.operands[0]));
    return term.op == OP_THAW && graph->terms[term.operands[0]].op == OP_ANCHOR
               ? graph->terms[term.operands[0]].operands[0]
               : id;
}

static void step_clear(gpointer step) {
    g_free(((Step *)step)->bytes);
}

static Path *nowhere(const Paths *paths, uint32_t count) {
    Path *all = g_new(Path, count);
    for (uint32_t i = 0; i < count; i++)
        all[i] = paths->never;
    return all;
}

Schedule *schedule_new(Importer *source, Importer *code, CodeMatcher *matcher) {
    const Paths *paths = &source->interface->paths;
    const Schedule schedule = {source,
                               code,
                               paths,
                               matcher,
                               g_array_new(FALSE, FALSE, sizeof(Step)),
                               nowhere(paths, source->made_calls->len)};
    g_array_set_clear_func(schedule.steps, step_clear);
    if (source->event_count != source->made_calls->len)
        refuse(code, "an event that is no call");
    for (guint i = 0; i < source->log->len; i++) {
        const Entry entry = g_array_index(source->log, Entry, i);
        if (entry.number || entry.resets || entry.only_claims)
            continue;
        const Step step = {entry, i, nowhere(paths, entry.size), paths->never, paths->never};
        g_array_append_val(schedule.steps, step);
    }
    return g_memdup2(&schedule, sizeof schedule);
}

void schedule_free(Schedule *schedule) {
    g_array_unref(schedule->steps);
    g_free(schedule->calls);
    g_free(schedule);
}

static Step *step_at(const Schedule *schedule, guint index) {
    return index < schedule->steps->len ? &g_array_index(schedule->steps, Step, index) : NULL;
}

static Path but_not(const Schedule *schedule, Path path, Path other) {
    return path_and(schedule->paths, path, path_not(schedule->paths, other));
}

static void rule_out(const Schedule *schedule, Path path, const char *what, const char *name) {
    if (!is_refused(schedule->code) && !is_infeasible(schedule->matcher, path))
        refuse(schedule->code, "%s %s", what, name);
}

// ---- Order

static bool are_plainly_apart(const Schedule *schedule, const Entry *a, const Entry *b) {
    const Importer *source = schedule->source;
    const uint64_t mask = (uint64_t)bits_mask(address_type(source).bits);
    const uint64_t gap = b->at.offset - a->at.offset;
    return (a->at.base == b->at.base && !a->is_range && !b->is_range && (gap & mask) >= a->size &&
            (-gap & mask) >= b->size) ||
           region_at(source, a->at) != region_at(source, b->at) || entries_are_apart(a, b) ||
           are_other_objects(source, a->origin, b->origin);
}

// Where that store is on the wrong side of a step that is made now. A load that is made too late
// finds that out itself.
static Path where_passed(const Schedule *schedule, const Step *step, const Step *store, Path path) {
    const Paths *paths = schedule->paths;
    if (store == step || !store->entry.writes ||
        (store > step ? store->any == paths->never : path_implies(paths, path, store->all)) ||
        are_plainly_apart(schedule, &step->entry, &store->entry))
        return paths->never;
    return path_and(paths, path,
                    store > step ? store->any : but_not(schedule, store->entry.path, store->all));
}

static bool is_in_order(const Schedule *schedule, const Step *step, Path path) {
    for (guint i = 0; step_at(schedule, i); i++)
        if (where_passed(schedule, step, step_at(schedule, i), path) != schedule->paths->never)
            return false;
    return true;
}

static Path where_missing(const Schedule *schedule, guint call, Path path) {
    const MadeCall *made = &g_array_index(schedule->source->made_calls, MadeCall, call);
    return but_not(schedule, path_and(schedule->paths, path, made->place.is_reached),
                   schedule->calls[call]);
}

static void keep_order(const Schedule *schedule, const Step *step, Path path) {
    Importer *code = schedule->code;
    for (guint i = 0; step_at(schedule, i); i++) {
        const Step *other = step_at(schedule, i);
        code->place.is_reached = where_passed(schedule, step, other, path);
        if (code->place.is_reached != schedule->paths->never)
            require_apart(code, &MAX(step, other)->entry, &MIN(step, other)->entry,
                          truth(code, false));
    }
    const GArray *calls = schedule->source->made_calls;
    for (guint i = 0; i < calls->len && !region_at(schedule->source, step->entry.at); i++)
        rule_out(schedule,
                 g_array_index(calls, MadeCall, i).log_length <= step->index
                     ? where_missing(schedule, i, path)
                     : path_and(schedule->paths, path, schedule->calls[i]),
                 "a call has changed places with the access to", step->entry.name);
}

static void note_made(const Schedule *schedule, const Piece *piece) {
    const Paths *paths = schedule->paths;
    Step *step = piece->step;
    keep_order(schedule, step, piece->path);
    step->any = path_or(paths, step->any, piece->path);
    for (uint32_t i = piece->offset; i < piece->offset + piece->size; i++)
        step->bytes[i] = path_or(paths, step->bytes[i], piece->path);
    step->all = step->entry.path;
    for (uint32_t i = 0; i < step->entry.size; i++)
        step->all = path_and(paths, step->all, step->bytes[i]);
}

// A store to a local need not be made before a return.
static void require_stores(const Schedule *schedule, guint end, Path path, bool returns) {
    for (const Step *step = step_at(schedule, 0); step && step->index < end;
         step = step_at(schedule, (guint)(step - step_at(schedule, 0)) + 1))
        if (step->entry.writes && !region_at(schedule->source, step->entry.at) &&
            !(returns && local_of(schedule->source, step->entry.origin)))
            rule_out(
                schedule,
                but_not(schedule, path_and(schedule->paths, path, step->entry.path), step->all),
                "the code leaves out a store to", step->entry.name);
}

void schedule_call(Schedule *schedule, guint index, Path path) {
    require_stores(schedule,
                   g_array_index(schedule->source->made_calls, MadeCall, index).log_length, path,
                   false);
    schedule->calls[index] = path_or(schedule->paths, schedule->calls[index], path);
}

void schedule_return(Schedule *schedule, Path path) {
    require_stores(schedule, G_MAXUINT, path, true);
    for (guint i = 0; i < schedule->source->made_calls->len; i++)
        rule_out(schedule, where_missing(schedule, i, path), "the code leaves out", "a call");
    rule_out(schedule, path_and(schedule->paths, path, schedule->source->has_stopped),
             "the code returns where the source", "does not");
}

// ---- Addresses

// A term and a constant. Accesses that differ only in their constants then share a lemma.
typedef struct {
    TermId base;
    uint64_t offset;
} Address;

// Adds the term without the selects that the path decides, and without its anchors. Then it is
// poison only where the pointer that it is of is.
static void add_on_path(const Schedule *schedule, Path path, Summand whole, uint32_t depth,
                        Sum *sum) {
    Graph *graph = schedule->code->graph;
    Sum parts = {0};
    sum_add(&parts, graph, whole.term, whole.factor);
    sum->constant += parts.constant;
    sum->overflowed |= parts.overflowed;
    for (const Summand *part = parts.parts; part < parts.parts + parts.count; part++) {
        const TermId plain = path_resolve(schedule->paths, path, unanchored(graph, part->term));
        if (plain != part->term && depth > 0)
            add_on_path(schedule, path, (Summand){plain, part->factor}, depth - 1, sum);
        else
            sum_add(sum, graph, part->term, part->factor);
    }
}

static Address source_address(const Schedule *schedule, Path path, const Step *step) {
    const Location at = step->entry.at;
    Sum sum = {.constant = at.offset};
    add_on_path(schedule, path, (Summand){at.base, 1}, MOST_PHIS_DEEP, &sum);
    return sum.overflowed
               ? (Address){at.base, at.offset}
               : (Address){sum_term(&sum, schedule->code->graph, address_type(schedule->code)),
                           sum.constant};
}

// No term of the code may drop out of it, as it would from a sum: it may be poison.
static Address code_address(const Schedule *schedule, Path path, TermId address) {
    const Graph *graph = schedule->code->graph;
    const Term *term = &graph->terms[address];
    const bool adds = term->op == OP_ADD && graph->terms[term->operands[1]].op == OP_CONST;
    const uint64_t offset = adds ? (uint64_t)graph->terms[term->operands[1]].imm : 0;
    const TermId base = path_resolve(schedule->paths, path, adds ? term->operands[0] : address);
    if (base == address)
        return (Address){base, 0};
    const Address inner = code_address(schedule, path, base);
    return (Address){inner.base, inner.offset + offset};
}

// How far the address seems to be from the step's. Phis would differ on the samples that are off
// the path, so the two are compared on one way along it.
static bool guess_distance(const Schedule *schedule, const Step *step, TermId address, Path path,
                           int64_t *distance) {
    CodeMatcher *matcher = schedule->matcher;
    const uint32_t bits = address_type(schedule->code).bits;
    const Path way = one_way_along(matcher, path);
    const Address source = source_address(schedule, way, step);
    Sum code = {0};
    add_on_path(schedule, way, (Summand){address, 1}, MOST_PHIS_DEEP, &code);
    const TermId base = sum_term(&code, schedule->code->graph, type_int(bits));
    int64_t gap = 0;
    const bool is_fixed = samples_distance(matcher_sample(matcher, source.base),
                                           matcher_sample(matcher, base), bits, &gap);
    *distance = (int64_t)bits_signed(
        ((uint64_t)gap + code.constant - source.offset) & bits_mask(bits), bits);
    return is_fixed;
}

static bool prove_distance(const Schedule *schedule, const Step *step, TermId address,
                           int64_t distance, Path path) {
    const Address source = source_address(schedule, path, step);
    const Address code = code_address(schedule, path, address);
    const Value base = {schedule->code->graph, source.base};
    const Value gap = like(base, source.offset + (uint64_t)distance - code.offset);
    return code_refines(schedule->matcher, path,
                        graph_is_const(base.graph, gap.id, 0) ? base.id : plus(base, gap).id,
                        code.base);
}

// In the words in which the source has it.
static void require_aligned(const Schedule *schedule, const Piece *first, uint32_t alignment) {
    const Location at = first->step->entry.at;
    const Value base = {schedule->code->graph, at.base};
    schedule->code->place.is_reached = first->path;
    require(schedule->code, is_zero(bit_and(plus(base, like(base, at.offset + first->offset)),
                                            like(base, alignment - 1)))
                                .id);
}

// ---- Loads and stores

// Each round of a search allows more than the last. The code may merge the accesses of two paths,
// load what it has loaded before, and store some bytes of a move twice.
typedef enum {
    ROUND_ON_ALL_PATHS,
    ROUND_IN_ORDER,
    ROUND_OUT_OF_ORDER,
    ROUND_AGAIN,
    ROUND_COUNT
} Round;

// One access of the code, while its bytes are looked for.
typedef struct {
    Schedule *schedule;
    const MachineAccess *access;
    Path path;
    Path rest; // where some byte is still open
    bool writes;
    TermId bytes; // that are stored, or that have been found
    Path *open;   // for each byte, where it has not
    Round round;
} Search;

static TermId loaded_by(const Schedule *schedule, const Step *step) {
    const TermId bytes =
        read_before(schedule->source, &step->entry, PLANE_DATA, step->index, step->entry.path);
    matcher_add_load(schedule->matcher, bytes);
    return bytes;
}

static void take_loaded(Search *search, const Piece *piece) {
    const Schedule *schedule = search->schedule;
    Graph *graph = schedule->code->graph;
    const Path whole = search->path;
    const TermId laid = piece_put(graph, search->bytes, piece->start,
                                  piece_of(graph, loaded_by(schedule, piece->step), piece->offset,
                                           type_vector(piece->size, CHAR_BIT)));
    bool is_first = true;
    for (uint32_t i = piece->start; i < piece->start + piece->size; i++)
        is_first &= search->open[i] == whole;
    search->bytes = is_first ? laid
                             : piece_select(graph, path_given(schedule->paths, piece->path, whole),
                                            laid, search->bytes);
}

// In lanes as the source has them, if the piece is of whole ones.
static Type type_stored(const Schedule *schedule, const Piece *piece) {
    const Entry *entry = &piece->step->entry;
    const Type type = entry->has_value ? graph_type(schedule->code->graph, entry->value)
                                       : type_vector(entry->size, CHAR_BIT);
    const uint32_t lane = MAX(entry->size / type_lane_count(type), 1);
    if (piece->offset % lane != 0 || piece->size % lane != 0)
        return type_vector(piece->size, CHAR_BIT);
    return (Type){type.kind == TYPE_FLOAT ? TYPE_FLOAT : TYPE_INT, (uint16_t)(lane * CHAR_BIT),
                  (uint16_t)(type.lanes ? piece->size / lane : 0)};
}

static bool stores_the_same(const Search *search, const Piece *piece) {
    Graph *graph = search->schedule->code->graph;
    const Type type = type_stored(search->schedule, piece);
    return code_refines(search->schedule->matcher, piece->path,
                        piece_of(graph, piece->step->entry.planes[PLANE_DATA], piece->offset, type),
                        piece_of(graph, search->bytes, piece->start, type));
}

static void take_piece(Search *search, const Piece *piece) {
    const Schedule *schedule = search->schedule;
    if (!search->writes)
        take_loaded(search, piece);
    else if (!stores_the_same(search, piece))
        refuse(schedule->code, "what is stored to %s is not shown to be as in the source",
               piece->step->entry.name);
    if (piece->start == 0 && search->access->alignment > 1)
        require_aligned(schedule, piece, search->access->alignment);
    note_made(schedule, piece);
    for (uint32_t i = piece->start; i < piece->start + piece->size; i++)
        search->open[i] = but_not(schedule, search->open[i], piece->path);
}

// Where that byte of the access may be the one at this offset of the step.
static Path where_free(const Search *search, const Step *step, uint32_t byte, int64_t offset) {
    const Schedule *schedule = search->schedule;
    if (byte >= search->access->size || offset < 0 || offset >= step->entry.size)
        return schedule->paths->never;
    return but_not(schedule, path_and(schedule->paths, search->open[byte], step->entry.path),
                   search->round == ROUND_AGAIN ? schedule->paths->never : step->bytes[offset]);
}

// Returns whether it has any of the bytes.
static bool try_step(Search *search, Step *step) {
    const Schedule *schedule = search->schedule;
    const Path never = schedule->paths->never;
    if (step->entry.writes != search->writes || step->entry.is_masked)
        return false;
    const Path both = but_not(schedule, path_and(schedule->paths, search->rest, step->entry.path),
                              search->round == ROUND_AGAIN ? never : step->all);
    int64_t distance = 0;
    if (both == never || (search->round == ROUND_ON_ALL_PATHS && both != search->path) ||
        !guess_distance(schedule, step, search->access->address, both, &distance))
        return false;
    bool has_any = false;
    for (uint32_t start = 0, end = 1; start < search->access->size; start = end++) {
        const Path path = where_free(search, step, start, start + distance);
        while (path != never && where_free(search, step, end, end + distance) == path)
            end++;
        if (path == never ||
            (search->round <= ROUND_IN_ORDER && !is_in_order(schedule, step, path)) ||
            !prove_distance(schedule, step, search->access->address, distance, path))
            continue;
        take_piece(search, &(Piece){step, (uint32_t)(start + distance), start, end - start, path});
        has_any = true;
    }
    return has_any;
}

static Path where_open(const Search *search) {
    Path any = search->schedule->paths->never;
    for (uint32_t i = 0; i < search->access->size; i++)
        any = path_or(search->schedule->paths, any, search->open[i]);
    return any;
}

TermId schedule_access(Schedule *schedule, const MachineAccess *access, TermId stored) {
    Importer *code = schedule->code;
    const bool writes = stored != NO_TERM;
    g_autofree Path *open = g_new(Path, access->size);
    const Path path = where_followed(schedule->matcher, access->is_reached);
    Search search = {.schedule = schedule,
                     .access = access,
                     .path = path,
                     .rest = path,
                     .writes = writes,
                     .bytes = writes ? stored
                                     : graph_const(code->graph, type_vector(access->size, 8), 0),
                     .open = open};
    for (uint32_t i = 0; i < access->size; i++)
        open[i] = path;
    if (access->mask != NO_TERM)
        refuse(code, "a predicated access");
    for (; search.round < ROUND_COUNT; search.round++)
        for (guint i = 0;
             step_at(schedule, i) && search.rest != schedule->paths->never && !is_refused(code);
             i++)
            if (try_step(&search, step_at(schedule, i)))
                search.rest = where_open(&search);
    rule_out(schedule, search.rest, "the source does not make this", writes ? "store" : "load");
    return search.bytes;
}

// ---- Moves

static TermId length_of(const Schedule *schedule, const Entry *entry) {
    Graph *graph = schedule->code->graph;
    return entry->is_range ? unanchored(graph, entry->length)
                           : graph_const(graph, address_type(schedule->code), entry->size);
}

static bool is_all_of(const Schedule *schedule, const Step *step, TermId address, TermId length,
                      Path path) {
    int64_t distance = 0;
    return (step->entry.is_range || !step->entry.is_masked) &&
           guess_distance(schedule, step, address, path, &distance) && distance == 0 &&
           code_refines(schedule->matcher, path, length_of(schedule, &step->entry), length) &&
           prove_distance(schedule, step, address, 0, path);
}

static bool fills_alike(const Schedule *schedule, const Step *store, TermId byte, Path path) {
    const TermId bytes = graph_unary(schedule->code->graph, OP_SPREAD,
                                     type_vector(store->entry.size, CHAR_BIT), byte);
    return !store->entry.copied &&
           code_refines(schedule->matcher, path, store->entry.planes[PLANE_DATA], bytes);
}

// The load of a copy comes just before its store.
static bool copies_alike(const Schedule *schedule, const Step *store, const MachineMove *move,
                         Path path) {
    const Step *load = store - 1;
    return store != step_at(schedule, 0) && !load->entry.writes &&
           path_implies(schedule->paths, path, load->entry.path) &&
           (store->entry.is_range ? store->entry.copied == load->index + 1
                                  : !load->entry.is_range && store->entry.planes[PLANE_DATA] ==
                                                                 loaded_by(schedule, load)) &&
           is_all_of(schedule, load, move->from, move->length, path);
}

static void take_move(const Schedule *schedule, Step *store, MoveKind kind, Path path) {
    Importer *code = schedule->code;
    Step *load = store - 1;
    if (kind != MOVE_FILLS)
        note_made(schedule, &(Piece){.step = load, .path = path});
    note_made(schedule, &(Piece){.step = store, .size = store->entry.size, .path = path});
    code->place.is_reached = path;
    if (kind == MOVE_APART)
        require_apart(
            code, &store->entry, &load->entry,
            is_zero((Value){code->graph, distance_from(code, load->entry.at, store->entry.at)}).id);
}

void schedule_move(Schedule *schedule, const MachineMove *move) {
    Path rest = where_followed(schedule->matcher, move->is_reached);
    for (guint i = 0; step_at(schedule, i) && rest != schedule->paths->never; i++) {
        Step *store = step_at(schedule, i);
        const Path path =
            but_not(schedule, path_and(schedule->paths, rest, store->entry.path), store->any);
        if (!store->entry.writes || path == schedule->paths->never ||
            !is_all_of(schedule, store, move->to, move->length, path) ||
            !(move->kind == MOVE_FILLS ? fills_alike(schedule, store, move->from, path)
                                       : copies_alike(schedule, store, move, path)))
            continue;
        take_move(schedule, store, move->kind, path);
        rest = but_not(schedule, rest, path);
    }
    rule_out(schedule, rest, "the source does not make this", "move");
}

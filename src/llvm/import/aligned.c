#include "llvm/import/aligned.h"

#include "ir/residues.h"
#include "ir/value.h"
#include "llvm/import/layout.h"

static bool may_restate(const Importer *importer) {
    return importer->interface->pairing && importer->side == SIDE_TARGET &&
           !is_big_endian(importer);
}

// The `q` of a masked access of n bytes at `inttoptr (and (ptrtoint q), -n)`, or NULL.
static LLVMValueRef pointer_rounded(const Importer *importer, const Access *access) {
    Type type;
    if (!access->mask || LLVMIsTailCall(access->instruction) ||
        struct_tag_of(access->instruction) || !LLVMIsAIntToPtrInst(access->pointer) ||
        !type_from_llvm(access->type, &type) || type.kind != TYPE_INT || type.bits != CHAR_BIT ||
        type.lanes & (type.lanes - 1))
        return NULL;
    LLVMValueRef start = LLVMIsABinaryOperator(LLVMGetOperand(access->pointer, 0));
    if (!start || LLVMGetInstructionOpcode(start) != LLVMAnd ||
        LLVMGetIntTypeWidth(LLVMTypeOf(start)) != address_type(importer).bits)
        return NULL;
    LLVMValueRef address = LLVMIsAPtrToIntInst(LLVMGetOperand(start, 0));
    LLVMValueRef kept = LLVMIsAConstantInt(LLVMGetOperand(start, 1));
    return address && kept && LLVMConstIntGetSExtValue(kept) == -(int64_t)type.lanes
               ? LLVMGetOperand(address, 0)
               : NULL;
}

// Such an access, seen from the pointer on whose residue its mask depends.
typedef struct {
    Request request; // of the bytes from that pointer to the last that may be on
    TermId mask;
    uint64_t distance; // from that pointer to the one that is rounded
} Window;

// Where the lane lies, from the pointer. One before it wraps.
static uint64_t place_of(const Residues *residues, const Window *window, uint32_t residue,
                         uint32_t lane) {
    return ((residue + window->distance) & -(uint64_t)residues->modulus) - residue + lane;
}

// The inttoptr may point into any object that is exposed, so it is given that of the ptrtoint.
static bool find_window(Importer *importer, Residues *residues, const Access *access,
                        Window *window) {
    LLVMValueRef pointer = pointer_rounded(importer, access);
    const TermId rounded = import_fields(importer, pointer).at[0];
    window->mask = import_mask(importer, access->instruction, 1U + access->writes);
    if (is_refused(importer) || !residues_lanes(residues, window->mask, 0))
        return false;
    const Location from = locate(importer, residues->pointer);
    const Location to = locate(importer, rounded);
    window->distance = to.offset - from.offset;
    if (from.root != to.root || from.base != to.base || from.base == NO_TERM ||
        window->distance >= residues->modulus)
        return false;
    window->request = (Request){.instruction = access->instruction,
                                .pointer = pointer,
                                .address = residues->pointer,
                                .size = 1,
                                .mask = NO_TERM,
                                .alignment = 1};
    for (uint32_t residue = 0; residue < residues->modulus; residue++) {
        const Lane *on = residues_lanes(residues, window->mask, residue);
        for (uint32_t lane = 0; lane < residues->modulus; lane++) {
            const uint64_t place = place_of(residues, window, residue, lane);
            if (on[lane].poison || (on[lane].bits && place >= residues->modulus))
                return false;
            if (on[lane].bits)
                window->request.size = MAX(window->request.size, (uint32_t)place + 1);
        }
    }
    require_settled(importer, rounded);
    require_settled(importer, import_argument(importer, access->instruction, access->writes));
    return access->alignment <= residues->modulus;
}

// ---- Loads

static TermId load_window(Importer *importer, const Residues *residues, const Window *window) {
    Graph *graph = importer->graph;
    const Value address = {graph, address_of(importer, residues->pointer)};
    const Value residue = bit_and(address, like(address, residues->modulus - 1));
    const Value start = minus(bit_and(plus(residue, like(residue, window->distance)),
                                      like(residue, -(SignedBits)residues->modulus)),
                              residue);
    const Type places = type_vector(residues->modulus, width_of(address));
    const TermId bytes =
        load_value(importer, &window->request, type_vector(window->request.size, CHAR_BIT));
    return graph_select(
        graph, window->mask,
        graph_lookup(graph, bytes,
                     graph_binary(graph, OP_ADD, graph_leaf(graph, OP_LANE, places, 0),
                                  graph_unary(graph, OP_SPREAD, places, start.id))),
        import_argument(importer, window->request.instruction, 2));
}

TermId without_rotation(Importer *importer, TermId vector) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, vector);
    const uint32_t size = type_byte_count(type);
    if (!may_restate(importer) || type.lanes == 0 || size == 0 || size > MAX_LANES ||
        size & (size - 1))
        return vector;
    g_auto(Residues) residues = residues_new(graph, size);
    FrozenByte bytes[MAX_LANES];
    TermId source = NO_TERM;
    uint32_t count = size;
    for (uint32_t residue = 0; residue < size && count > 0; residue++) {
        if (!residues_trace(&residues, vector, residue, bytes) || residues.pointer == NO_TERM)
            return vector;
        source = residue == 0 ? bytes[0].vector : source;
        for (uint32_t i = 0; i < count; i++)
            if (bytes[i].vector != source || bytes[i].byte != i)
                count = i;
    }
    if (count == 0 || source == NO_TERM)
        return vector;
    require_settled(importer, residues.pointer);
    const TermId kept =
        with_lanes(graph, graph_leaf(graph, OP_POISON, type_vector(size, CHAR_BIT), 0),
                   lanes_from(graph, bytes_of(graph, source), 0, count), 0);
    const Term frozen = {
        .op = OP_FREEZE, .type = graph_type(graph, kept), .arity = 1, .operands = {kept}};
    return graph_cast(graph, OP_BITCAST, type, add_term(importer, frozen));
}

// ---- Stores

// Whether the next thing in that direction that could see memory is such a store too, with the
// same tag.
static bool find_neighbour(const Importer *importer, LLVMValueRef (*step)(LLVMValueRef),
                           Access *store) {
    LLVMValueRef at = step(store->instruction);
    while (at && (LLVMIsACastInst(at) || LLVMIsABinaryOperator(at) || LLVMIsAICmpInst(at) ||
                  LLVMIsAGetElementPtrInst(at) || LLVMIsAInsertElementInst(at) ||
                  LLVMIsAShuffleVectorInst(at)))
        at = step(at);
    const Access own = *store;
    return at && access_decode(at, store) && store->writes && store->type == own.type &&
           tag_of(at) == tag_of(own.instruction) && pointer_rounded(importer, store);
}

// What a run of stores does for each residue and place: whether it writes that byte of `source`.
typedef struct {
    TermId source;
    bool *is_written;
    uint32_t size;
} Run;

static bool add_store(Importer *importer, Residues *residues, const Window *window, Run *run) {
    const TermId value = import_argument(importer, window->request.instruction, 0);
    FrozenByte bytes[MAX_LANES];
    for (uint32_t residue = 0; residue < residues->modulus; residue++) {
        const Lane *on = residues_lanes(residues, window->mask, residue);
        if (!residues_trace(residues, value, residue, bytes))
            return false;
        for (uint32_t lane = 0; lane < residues->modulus; lane++) {
            const uint64_t place = place_of(residues, window, residue, lane);
            if (!on[lane].bits)
                continue;
            run->source = run->source == NO_TERM ? bytes[lane].vector : run->source;
            if (run->source == NO_TERM || bytes[lane].vector != run->source ||
                bytes[lane].byte != place)
                return false;
            run->is_written[(size_t)residue * residues->modulus + place] = true;
        }
    }
    run->size = MAX(run->size, window->request.size);
    return true;
}

// The run that ends in this store has to write the same bytes for every residue.
static bool store_run(Importer *importer, Residues *residues, Access store) {
    const uint32_t modulus = residues->modulus;
    g_autofree bool *is_written = g_new0(bool, (gsize)modulus *modulus);
    Window window;
    Run run = {NO_TERM, is_written, 0};
    do {
        if (!find_window(importer, residues, &store, &window) ||
            !add_store(importer, residues, &window, &run))
            return false;
    } while (find_neighbour(importer, LLVMGetPreviousInstruction, &store));
    for (uint32_t i = 0; i < modulus * modulus; i++)
        if (i % modulus < run.size && !is_written[i])
            return false;
    const uint32_t bits = graph_type(importer->graph, run.source).bits;
    const TermId value =
        run.size * CHAR_BIT % bits
            ? lanes_from(importer->graph, bytes_of(importer->graph, run.source), 0, run.size)
            : lanes_from(importer->graph, run.source, 0, run.size * CHAR_BIT / bits);
    window.request.size = run.size;
    store_value(importer, &window.request, value);
    return true;
}

bool import_aligned_access(Importer *importer, const Access *access, Fields *result) {
    if (!may_restate(importer) || !pointer_rounded(importer, access))
        return false;
    g_auto(Residues) residues = residues_new(importer->graph, LLVMGetVectorSize(access->type));
    Access other = *access;
    if (!access->writes) {
        Window window;
        if (!find_window(importer, &residues, access, &window))
            return false;
        *result = one_field(load_window(importer, &residues, &window));
    } else if (!find_neighbour(importer, LLVMGetNextInstruction, &other) &&
               !store_run(importer, &residues, *access)) {
        refuse(importer, "masked stores at a rounded address that make no plain store together");
    }
    return true;
}

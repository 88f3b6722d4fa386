#include "llvm/import/heap.h"

#include "llvm/import/basis.h"
#include "llvm/import/locals.h"
#include "llvm/import/object.h"

// The bits of `allockind`.
enum { ALLOCATES = 1, REALLOCATES = 2, FREES = 4, UNINITIALIZED = 8, ZEROED = 16 };
// What malloc gives on most machines. No proof rests on it but that of a block which is elided.
enum { BLOCK_ALIGNMENT = 16 };

static uint64_t number_in(const Callee *callee, const char *name) {
    LLVMAttributeRef attribute = held_attribute(&callee->declared, FUNCTION_INDEX, name);
    return attribute ? LLVMGetEnumAttributeValue(attribute) : 0;
}

static uint64_t kind_of(const Callee *callee) {
    return number_in(callee, "allockind");
}

// The index of the argument that has it, or 0.
static unsigned index_with(const Callee *callee, const char *attribute) {
    for (unsigned i = 1; callee->declared.callee && i <= LLVMCountParams(callee->declared.callee);
         i++)
        if (held_attribute(&callee->declared, i, attribute))
            return i;
    return 0;
}

// The positions of the factors of its size. Returns how many there are.
static unsigned size_factors(const Callee *callee, unsigned positions[2]) {
    const uint64_t packed = number_in(callee, "allocsize");
    positions[0] = (unsigned)(packed >> 32);
    positions[1] = (uint32_t)packed;
    return !held_attribute(&callee->declared, FUNCTION_INDEX, "allocsize") ? 0
           : positions[1] == UINT32_MAX                                    ? 1
                                                                           : 2;
}

static bool is_plain_allocator(const Callee *callee) {
    return callee->declared.library && kind_of(callee) & (ALLOCATES | FREES) &&
           !(callee->conduct.deeds & deeds_in(MEMORY_OTHER, MAY_ACCESS)) &&
           (kind_of(callee) & (FREES | UNINITIALIZED | ZEROED));
}

static bool bears_on_blocks(const Callee *callee) {
    return !is_plain_allocator(callee) || callee_has_moved(callee);
}

// Another callee cannot reach a block until its address is passed on, which is modelled in part.
bool allocator_is_modelled(Importer *importer, const Callee *callee) {
    return is_plain_allocator(callee) && !any_callee(importer, bears_on_blocks);
}

bool is_fresh_result(Importer *importer, LLVMValueRef value) {
    return LLVMIsACallInst(value) && (attribute_at(value, LLVMAttributeReturnIndex, "noalias") ||
                                      held_attribute(&callee_for(importer, value)->declared,
                                                     LLVMAttributeReturnIndex, "noalias"));
}

// ---- Blocks that the target does without

// False unless it is a constant that an object may have as its size.
static bool fixed_size(Importer *importer, LLVMValueRef call, uint64_t *size) {
    unsigned positions[2];
    const unsigned count = size_factors(callee_for(importer, call), positions);
    bool is_fixed = count > 0;
    *size = 1;
    for (unsigned i = 0; i < count; i++) {
        uint64_t factor = 0;
        is_fixed &= constant_splat(LLVMGetOperand(call, positions[i]), &factor) &&
                    !__builtin_mul_overflow(*size, factor, size);
    }
    return is_fixed && *size <= bits_sign(address_type(importer).bits - 3U);
}

typedef enum { BLOCK_ESCAPES, BLOCK_IS_READ, BLOCK_IS_ONLY_WRITTEN } BlockUse;

// A product of sizes may overflow, and a test for null would tell.
static BlockUse use_by(Importer *importer, LLVMValueRef block, LLVMValueRef pointer,
                       LLVMValueRef user) {
    unsigned positions[2];
    uint64_t size = 0;
    Access access;
    if (access_decode(user, &access) && access.value != pointer && access_is_simple(&access))
        return access.writes ? BLOCK_IS_ONLY_WRITTEN : BLOCK_IS_READ;
    if (g_str_has_prefix(intrinsic_called(user), "mem"))
        return LLVMGetOperand(user, 1) == pointer ? BLOCK_IS_READ : BLOCK_IS_ONLY_WRITTEN;
    const bool is_harmless = LLVMIsAICmpInst(user)
                                 ? LLVMIsAConstantPointerNull(LLVMGetOperand(user, 1)) &&
                                       !index_with(callee_for(importer, block), "allocalign") &&
                                       (size_factors(callee_for(importer, block), positions) < 2 ||
                                        fixed_size(importer, block, &size))
                                 : LLVMIsACallInst(user) &&
                                       kind_of(callee_for(importer, user)) & FREES &&
                                       LLVMGetOperand(user, 0) == pointer;
    return is_harmless && pointer == block ? BLOCK_IS_ONLY_WRITTEN : BLOCK_ESCAPES;
}

static BlockUse use_of_block(Importer *importer, LLVMValueRef block, LLVMValueRef pointer) {
    BlockUse all = BLOCK_IS_ONLY_WRITTEN;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        const BlockUse own = is_gep(user) ? use_of_block(importer, block, user)
                                          : use_by(importer, block, pointer, user);
        all = MIN(all, own);
    }
    return all;
}

static bool is_private_block(Importer *importer, LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction))
        return false;
    const Callee *callee = callee_for(importer, instruction);
    return kind_of(callee) & ALLOCATES && kind_of(callee) & (UNINITIALIZED | ZEROED) &&
           LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind &&
           use_of_block(importer, instruction, instruction) != BLOCK_ESCAPES;
}

static uint32_t count_private_blocks(Importer *importer, Side side) {
    Function *function = importer->interface->functions[side];
    uint32_t count = 0;
    for (LLVMValueRef at = function_next_instruction(function, NULL); at;
         at = function_next_instruction(function, at))
        count += is_private_block(importer, at);
    return count;
}

// A wrong guess of which blocks the target has kept costs only the proof.
static bool is_elided(Importer *importer, LLVMValueRef call) {
    if (importer->side == SIDE_TARGET || !is_private_block(importer, call) ||
        !callee_has_moved(callee_for(importer, call)))
        return false;
    const uint32_t kept = count_private_blocks(importer, SIDE_TARGET);
    return kept == 0 || (kept < count_private_blocks(importer, SIDE_SOURCE) &&
                         use_of_block(importer, call, call) == BLOCK_IS_ONLY_WRITTEN);
}

static void fill_block(const CallSite *call, TermId pointer, TermId size) {
    Importer *importer = call->importer;
    log_fill(importer, locate(importer, pointer), call->holders.call, size,
             kind_of(call->callee) & ZEROED
                 ? graph_const(importer->graph, type_vector(1, CHAR_BIT), 0)
                 : NO_TERM);
}

// The source is taken to succeed, and a block of no fixed size to be large enough.
bool import_elided(Importer *importer, const CallSite *call, Fields *result) {
    LLVMValueRef instruction = call->holders.call;
    *result = (Fields){0};
    if (kind_of(call->callee) & FREES && index_with(call->callee, "allocptr") == 1) {
        LLVMValueRef block = LLVMGetOperand(instruction, 0);
        return LLVMIsAConstantPointerNull(block) ||
               (LLVMIsACallInst(block) && local_of(importer, block));
    }
    if (!is_elided(importer, instruction))
        return false;
    uint64_t size = 0;
    if (!fixed_size(importer, instruction, &size))
        size = (uint64_t)bits_sign(address_type(importer).bits - 3U);
    doubt(importer, "the two differ unless %s may fail, and that is not modelled",
          call->callee->name);
    *result = one_field(import_region(importer, instruction, size, BLOCK_ALIGNMENT));
    if (kind_of(call->callee) & ZEROED)
        fill_block(call, result->at[0], graph_const(importer->graph, address_type(importer), size));
    return true;
}

// ---- Blocks that both sides have

void begin_freeing(const CallSite *call, Reach *reach) {
    Importer *importer = call->importer;
    const unsigned index = index_with(call->callee, "allocptr");
    if (!is_plain_allocator(call->callee) || !(kind_of(call->callee) & FREES) || !index ||
        anchored(importer, call->arguments[index - 1].at[0]) == NO_TERM)
        return;
    Request request = request_at(importer, call->holders.call, index - 1, 1);
    const Location at = locate(importer, request.address);
    const Value size = {importer->graph,
                        object_at(importer, at, name_of(importer, request.pointer)).size};
    const Value is_block = bit_not(is_zero(
        (Value){importer->graph,
                or_zero(importer, anchored(importer, address_of(importer, request.address)))}));
    request = request_of_length(importer, request, pick(is_block, size, like(size, 0)).id);
    if (request.size > 0)
        store_value(importer, &request,
                    graph_leaf(importer->graph, OP_POISON, type_vector(request.size, CHAR_BIT), 0));
    g_array_set_size(reach->pointees, 0);
    reach->freeing.rule = FREES_THEM;
    suppose(importer, is_block.id, "the two differ only in whether they free null");
}

// In twice the bits of an address. NO_TERM if it is not known.
static TermId size_asked(const CallSite *call) {
    Importer *importer = call->importer;
    const uint32_t bits = address_type(importer).bits;
    unsigned positions[2];
    TermId size = NO_TERM;
    for (unsigned i = size_factors(call->callee, positions); i-- > 0;) {
        const TermId anchor = anchored(importer, call->arguments[positions[i]].at[0]);
        if (anchor == NO_TERM || graph_type(importer->graph, anchor).bits > bits)
            return NO_TERM;
        const Value factor = resize(or_if_poison((Value){importer->graph, anchor},
                                                 like((Value){importer->graph, anchor}, 0)),
                                    2 * bits);
        size = size == NO_TERM ? factor.id
                               : value_apply(OP_MUL, 0, (Value){importer->graph, size}, factor).id;
    }
    return size;
}

// These are facts about the callee, so the source alone states them.
static void require_block(const CallSite *call, TermId result, Value is_null, Value asked) {
    Importer *importer = call->importer;
    Graph *graph = importer->graph;
    const Location at = locate(importer, result);
    const Object object = object_at(importer, at, name_of(importer, call->holders.call));
    const Value address = {graph, at.base};
    const Value depth = minus(address, (Value){graph, object.start});
    const Value size = {graph, object.size};
    const Value room = resize(minus(size, depth), width_of(asked));
    Value holds = is_plain_allocator(call->callee)
                      ? bit_and(bit_and(is_zero(depth), equal(room, asked)),
                                bit_not((Value){graph, object.is_constant}))
                      : bit_not(bit_or(below(size, depth), below(room, asked)));
    holds = bit_and(holds, bit_not((Value){graph, object.is_dead}));
    const unsigned alignment = index_with(call->callee, "allocalign");
    uint64_t stated = 0;
    if (alignment && constant_splat(LLVMGetOperand(call->holders.call, alignment - 1), &stated) &&
        stated && !(stated & (stated - 1)))
        holds = bit_and(holds, is_zero(bit_and(address, like(address, stated - 1))));
    require_settled(importer, result);
    require(importer,
            bit_or(bit_not(is_null), is_zero((Value){graph, provenance_of(importer, result)})).id);
    require(importer, bit_or(bit_or(is_null, is_zero(asked)), holds).id);
    if (is_plain_allocator(call->callee))
        suppose(importer, is_zero(bit_and(address, like(address, BLOCK_ALIGNMENT - 1))).id,
                "the two differ only if a new block is less aligned than is usual");
}

void end_allocating(const CallSite *call, TermId result) {
    Importer *importer = call->importer;
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, result);
    if (type.kind != TYPE_POINTER || type.lanes || anchored(importer, result) == NO_TERM)
        return;
    GArray **blocks = &importer->interface->calls.blocks;
    if (!*blocks)
        *blocks = g_array_new(FALSE, FALSE, sizeof(NamedValue));
    if (importer->side == SIDE_SOURCE && is_fresh_result(importer, call->holders.call))
        g_array_append_vals(*blocks, &(NamedValue){NULL, result, importer->place.is_reached}, 1);
    const Value asked = {graph, size_asked(call)};
    if (asked.id == NO_TERM)
        return;
    const Value is_null = is_zero((Value){graph, locate(importer, result).base});
    if (importer->side == SIDE_SOURCE)
        require_block(call, result, is_null, asked);
    const Value size = resize(asked, address_type(importer).bits);
    if (kind_of(call->callee) & ALLOCATES && kind_of(call->callee) & (UNINITIALIZED | ZEROED))
        fill_block(call, result, pick(is_null, like(size, 0), size).id);
}

static Value object_of(Importer *importer, TermId value) {
    const bool is_pointer = graph_type(importer->graph, value).kind == TYPE_POINTER;
    const TermId provenance =
        anchored(importer, is_pointer ? provenance_of(importer, value) : value);
    return (Value){importer->graph, without_tags(importer, or_zero(importer, provenance))};
}

static void assume_other(Importer *importer, Value block, TermId other, TermId where) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, other);
    if (anchored(importer, where) == NO_TERM)
        return;
    for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
        const Value object =
            object_of(importer, type.lanes ? graph_extract(graph, other, lane) : other);
        assume(importer, (Value){graph, when(importer, where,
                                             bit_or(is_zero(block), unequal(block, object)).id,
                                             truth(importer, true))});
    }
}

void assume_allocations_fresh(Importer *importer) {
    const Interface *interface = importer->interface;
    const GArray *blocks = interface->calls.blocks;
    for (guint i = 0; blocks && i < blocks->len; i++) {
        const NamedValue block = g_array_index(blocks, NamedValue, i);
        const Value own = object_of(importer, block.value);
        for (guint k = 0; k < interface->foreign->len; k++) {
            const Foreign other = g_array_index(interface->foreign, Foreign, k);
            if (other.is_older || is_global(importer, other.value) ||
                local_at(importer, other.value))
                assume_other(importer, own, other.value, truth(importer, true));
        }
        for (guint k = 0; k < i; k++) {
            const NamedValue other = g_array_index(blocks, NamedValue, k);
            assume_other(importer, own, other.value,
                         path_and(&interface->paths,
                                  path_where(&interface->paths, block.is_reached),
                                  path_where(&interface->paths, other.is_reached)));
        }
    }
}

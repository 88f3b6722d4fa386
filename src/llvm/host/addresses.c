// An address is read as a sum, modulo the width of a pointer. A narrower integer is extended first,
// and is taken apart only where a flag says that it does not wrap. If the flag is wrong the address
// is poison, and the access undefined. Whatever cannot be taken apart is a term of its own.
#include "llvm/host/addresses.h"

#include "llvm/host/alias.h"

#include <string.h>

enum {
    MAX_TERMS = 8,
    MAX_DEPTH = 24,
    MAX_BIT_DEPTH = 6,
    MAX_SCOPES = 32,
    MAX_OFFSET = INT32_MAX / 4
};

typedef enum { AS_IT_IS, SIGN_EXTENDED, ZERO_EXTENDED } Extension;

// One lane of a value. A scalar has only lane 0.
typedef struct {
    LLVMValueRef value;
    uint32_t lane;
    uint32_t extension;
} Atom;

// It has no padding, and is compared as bytes. The terms are sorted, and the unused are zero.
struct Origin {
    Atom pointer;
    struct {
        Atom atom;
        uint64_t factor;
    } terms[MAX_TERMS];
};

typedef struct {
    Origin origin;
    uint64_t constant;
} Sum;

typedef struct {
    Atom atom;
    Sum sum;
} KnownSum;

struct Addresses {
    LLVMTargetDataRef layout;
    uint32_t bits;
    GHashTable *sums; // a set of KnownSum, by atom
    GHashTable *origins;
};

static guint atom_hash(gconstpointer data) {
    const Atom *atom = data;
    return g_direct_hash(atom->value) + 8191 * atom->lane + atom->extension;
}

static gboolean atoms_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Atom)) == 0;
}

static guint origin_hash(gconstpointer data) {
    const Origin *origin = data;
    guint hash = atom_hash(&origin->pointer);
    for (uint32_t i = 0; i < MAX_TERMS; i++)
        hash = 31 * hash + atom_hash(&origin->terms[i].atom) + (guint)origin->terms[i].factor;
    return hash;
}

static gboolean origins_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Origin)) == 0;
}

Addresses *addresses_new(LLVMTargetDataRef layout) {
    Addresses *addresses = g_new(Addresses, 1);
    *addresses = (Addresses){layout, MIN(LLVMPointerSize(layout) * CHAR_BIT, 64),
                             g_hash_table_new_full(atom_hash, atoms_equal, g_free, NULL),
                             g_hash_table_new_full(origin_hash, origins_equal, g_free, NULL)};
    return addresses;
}

void addresses_free(Addresses *addresses) {
    g_hash_table_unref(addresses->sums);
    g_hash_table_unref(addresses->origins);
    g_free(addresses);
}

// ---- Sums

static uint64_t wrapped(const Addresses *addresses, uint64_t value) {
    const uint64_t sign = (uint64_t)1 << (addresses->bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static bool add_term(const Addresses *addresses, Origin *origin, Atom atom, uint64_t factor) {
    uint32_t at = 0;
    while (at < MAX_TERMS && memcmp(&origin->terms[at].atom, &atom, sizeof atom) > 0)
        at++;
    if (at == MAX_TERMS || !atoms_equal(&origin->terms[at].atom, &atom)) {
        if (origin->terms[MAX_TERMS - 1].atom.value)
            return false;
        memmove(origin->terms + at + 1, origin->terms + at,
                (MAX_TERMS - 1 - at) * sizeof *origin->terms);
        origin->terms[at].atom = atom;
        origin->terms[at].factor = 0;
    }
    origin->terms[at].factor = wrapped(addresses, origin->terms[at].factor + factor);
    return true;
}

static bool add_multiple(const Addresses *addresses, Sum *sum, const Sum *other, uint64_t factor) {
    sum->constant = wrapped(addresses, sum->constant + other->constant * factor);
    for (uint32_t i = 0; i < MAX_TERMS && other->origin.terms[i].atom.value; i++)
        if (!add_term(addresses, &sum->origin, other->origin.terms[i].atom,
                      other->origin.terms[i].factor * factor))
            return false;
    return true;
}

// ---- Taking values apart

static Sum sum_of(Addresses *addresses, Atom atom, uint32_t depth);

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static LLVMTypeRef lane_type(LLVMValueRef value) {
    return is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

// The same lane of an operand, which is extended if it is too narrow.
static Atom operand_of(const Addresses *addresses, Atom user, LLVMValueRef operand,
                       Extension extension) {
    const bool is_narrow = LLVMGetTypeKind(lane_type(operand)) == LLVMIntegerTypeKind &&
                           LLVMGetIntTypeWidth(lane_type(operand)) < addresses->bits;
    return (Atom){operand, is_vector(operand) ? user.lane : 0, is_narrow ? extension : AS_IT_IS};
}

static bool constant_of(Atom atom, uint64_t *constant) {
    LLVMValueRef lane = is_vector(atom.value) && LLVMIsConstant(atom.value)
                            ? LLVMGetAggregateElement(atom.value, atom.lane)
                            : atom.value;
    if (!lane || !LLVMIsAConstantInt(lane) || LLVMGetIntTypeWidth(lane_type(lane)) > 64)
        return false;
    *constant = atom.extension == ZERO_EXTENDED ? LLVMConstIntGetZExtValue(lane)
                                                : (uint64_t)LLVMConstIntGetSExtValue(lane);
    return true;
}

static bool add_operand(Addresses *addresses, Sum *sum, Atom operand, uint64_t factor,
                        uint32_t depth) {
    const Sum part = sum_of(addresses, operand, depth + 1);
    return add_multiple(addresses, sum, &part, factor);
}

static bool split_gep(Addresses *addresses, Atom atom, uint32_t depth, Sum *sum) {
    LLVMValueRef gep = atom.value;
    *sum =
        sum_of(addresses, operand_of(addresses, atom, LLVMGetOperand(gep, 0), AS_IT_IS), depth + 1);
    uint64_t size = 0;
    if (LLVMGetNumOperands(gep) == 2)
        return type_size_in(addresses->layout, LLVMGetGEPSourceElementType(gep), &size) &&
               add_operand(addresses, sum,
                           operand_of(addresses, atom, LLVMGetOperand(gep, 1), SIGN_EXTENDED), size,
                           depth);
    g_autoptr(GArray) steps = gep_steps(gep, addresses->layout);
    for (guint i = 0; steps && i < steps->len; i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        if (!step.index)
            sum->constant = wrapped(addresses, sum->constant + step.scale);
        else if (!add_operand(addresses, sum,
                              operand_of(addresses, atom, step.index, SIGN_EXTENDED), step.scale,
                              depth))
            return false;
    }
    return steps;
}

// How many low bits of a scalar are clear. `counter` is a phi of which that is being shown.
static uint32_t clear_bits(LLVMValueRef value, LLVMValueRef counter, uint32_t depth) {
    uint64_t constant = 0;
    if (constant_of((Atom){value, 0, ZERO_EXTENDED}, &constant))
        return constant ? (uint32_t)__builtin_ctzll(constant) : 64;
    if (value == counter || depth == MAX_BIT_DEPTH)
        return value == counter ? 64 : 0;
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMShl &&
        constant_of((Atom){LLVMGetOperand(value, 1), 0, ZERO_EXTENDED}, &constant))
        return (uint32_t)MIN(constant, 64) +
               clear_bits(LLVMGetOperand(value, 0), counter, depth + 1);
    if ((opcode != LLVMAdd && opcode != LLVMOr && opcode != LLVMPHI) ||
        LLVMGetNumOperands(value) != 2)
        return 0;
    counter = opcode == LLVMPHI ? value : counter;
    const uint32_t first = clear_bits(LLVMGetOperand(value, 0), counter, depth + 1);
    const uint32_t second = clear_bits(LLVMGetOperand(value, 1), counter, depth + 1);
    return MIN(first, second);
}

// IR from before LLVM 18 has no flag to say so.
static bool is_disjoint(LLVMValueRef either) {
    uint64_t constant = 0;
    return LLVMGetIsDisjoint(either) ||
           (!is_vector(either) &&
            constant_of((Atom){LLVMGetOperand(either, 1), 0, ZERO_EXTENDED}, &constant) &&
            g_bit_storage(constant) <= clear_bits(LLVMGetOperand(either, 0), NULL, 0));
}

static bool commutes_with(LLVMValueRef operation, Extension extension) {
    if (LLVMGetInstructionOpcode(operation) == LLVMOr)
        return is_disjoint(operation);
    return extension == AS_IT_IS ||
           (extension == SIGN_EXTENDED ? LLVMGetNSW(operation) : LLVMGetNUW(operation));
}

static bool split_arithmetic(Addresses *addresses, Atom atom, uint32_t depth, Sum *sum) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(atom.value);
    const Atom left = operand_of(addresses, atom, LLVMGetOperand(atom.value, 0), atom.extension);
    const Atom right = operand_of(addresses, atom, LLVMGetOperand(atom.value, 1), atom.extension);
    uint64_t constant = 0;
    if (!commutes_with(atom.value, atom.extension))
        return false;
    if (opcode == LLVMShl)
        return constant_of(right, &constant) && constant < 64 &&
               add_operand(addresses, sum, left, (uint64_t)1 << constant, depth);
    if (opcode == LLVMMul)
        return constant_of(right, &constant) && add_operand(addresses, sum, left, constant, depth);
    return add_operand(addresses, sum, left, 1, depth) &&
           add_operand(addresses, sum, right, opcode == LLVMSub ? UINT64_MAX : 1, depth);
}

static bool split_cast(Addresses *addresses, Atom atom, uint32_t depth, Sum *sum) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(atom.value);
    if ((opcode == LLVMTrunc && atom.extension != AS_IT_IS) ||
        (opcode == LLVMSExt && atom.extension == ZERO_EXTENDED))
        return false;
    const Extension extension =
        opcode == LLVMZExt && !LLVMGetNNeg(atom.value) ? ZERO_EXTENDED : SIGN_EXTENDED;
    return add_operand(addresses, sum,
                       operand_of(addresses, atom, LLVMGetOperand(atom.value, 0), extension), 1,
                       depth);
}

// How far a lane of `vector` is from its first.
static bool lane_distance(Addresses *addresses, Atom like, LLVMValueRef vector, uint32_t depth,
                          uint64_t *distance) {
    const Sum own = sum_of(addresses, (Atom){vector, like.lane, like.extension}, depth + 1);
    const Sum first = sum_of(addresses, (Atom){vector, 0, like.extension}, depth + 1);
    *distance = wrapped(addresses, own.constant - first.constant);
    return origins_equal(&own.origin, &first.origin);
}

// The lanes of a vector keep their distances if each trip adds the same to all.
static bool split_induction(Addresses *addresses, Atom atom, uint32_t depth, Sum *sum) {
    LLVMValueRef phi = atom.value;
    for (unsigned i = 0; is_vector(phi) && LLVMCountIncoming(phi) == 2 && i < 2; i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        uint64_t drift = 0;
        if (LLVMGetInstructionOpcode(next) == LLVMAdd && LLVMGetOperand(next, 0) == phi &&
            commutes_with(next, atom.extension) &&
            lane_distance(addresses, atom, LLVMGetOperand(next, 1), depth, &drift) && drift == 0)
            return lane_distance(addresses, atom, LLVMGetIncomingValue(phi, !i), depth,
                                 &sum->constant) &&
                   add_term(addresses, &sum->origin, (Atom){phi, 0, atom.extension}, 1);
    }
    return false;
}

// Where an extraction, an insertion or a shuffle takes the lane from.
static bool follow_lane(Atom *atom) {
    LLVMValueRef at = atom->value;
    LLVMValueRef first = LLVMGetOperand(at, 0);
    if (!is_vector(first))
        return false;
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(first));
    if (LLVMIsAShuffleVectorInst(at)) {
        const int lane = LLVMGetMaskValue(at, atom->lane);
        atom->value = LLVMGetOperand(at, lane >= (int)count);
        atom->lane = (uint32_t)lane % count;
        return lane >= 0;
    }
    uint64_t index = 0;
    LLVMValueRef position = LLVMGetOperand(at, (unsigned)LLVMGetNumOperands(at) - 1);
    if (!constant_of((Atom){position, 0, ZERO_EXTENDED}, &index) || index >= count)
        return false;
    if (LLVMIsAExtractElementInst(at))
        *atom = (Atom){first, (uint32_t)index, atom->extension};
    else if (index == atom->lane)
        *atom = (Atom){LLVMGetOperand(at, 1), 0, atom->extension};
    else
        atom->value = first;
    return true;
}

static bool split(Addresses *addresses, Atom atom, uint32_t depth, Sum *sum) {
    if (constant_of(atom, &sum->constant)) {
        sum->constant = wrapped(addresses, sum->constant);
        return true;
    }
    if (is_gep(atom.value))
        return split_gep(addresses, atom, depth, sum);
    switch (LLVMGetInstructionOpcode(atom.value)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMOr:
        return split_arithmetic(addresses, atom, depth, sum);
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
        return split_cast(addresses, atom, depth, sum);
    case LLVMBitCast:
        if (LLVMGetTypeKind(LLVMTypeOf(atom.value)) != LLVMPointerTypeKind ||
            is_vector(LLVMGetOperand(atom.value, 0)))
            return false;
        *sum = sum_of(addresses, (Atom){LLVMGetOperand(atom.value, 0), 0, AS_IT_IS}, depth + 1);
        return true;
    case LLVMPHI:
        return split_induction(addresses, atom, depth, sum);
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        if (!follow_lane(&atom))
            return false;
        *sum = sum_of(addresses, atom, depth + 1);
        return true;
    default:
        return false;
    }
}

// Each atom is taken apart once. Until that is done it stands for itself, which ends any cycle.
static Sum sum_of(Addresses *addresses, Atom atom, uint32_t depth) {
    KnownSum *known = g_hash_table_lookup(addresses->sums, &atom);
    if (known)
        return known->sum;
    known = g_new0(KnownSum, 1);
    known->atom = atom;
    if (LLVMGetTypeKind(lane_type(atom.value)) == LLVMPointerTypeKind)
        known->sum.origin.pointer = atom;
    else
        add_term(addresses, &known->sum.origin, atom, 1);
    g_hash_table_add(addresses->sums, known);
    Sum sum = {0};
    if (depth < MAX_DEPTH && split(addresses, atom, depth, &sum))
        known->sum = sum;
    return known->sum;
}

// ---- Extents

// Offsets are kept small, so that the distance between two never wraps.
bool extent_of(Addresses *addresses, const Access *access, Extent *extent) {
    uint64_t size = 0;
    if (!access_is_ordinary(access) || !type_size_in(addresses->layout, access->type, &size))
        return false;
    const Sum sum = sum_of(addresses, (Atom){access->pointer, 0, AS_IT_IS}, 0);
    const int64_t offset = (int64_t)sum.constant;
    if (offset < -MAX_OFFSET || offset > MAX_OFFSET || size > MAX_OFFSET)
        return false;
    Origin *origin = g_hash_table_lookup(addresses->origins, &sum.origin);
    if (!origin)
        g_hash_table_add(addresses->origins, origin = g_memdup2(&sum.origin, sizeof sum.origin));
    *extent = (Extent){origin, offset,
                       offset + (int64_t)LLVMStoreSizeOfType(addresses->layout, access->type)};
    return true;
}

static unsigned list_scopes(LLVMValueRef access, const char *kind, LLVMValueRef *scopes) {
    LLVMValueRef list = LLVMGetMetadata(access, metadata_kind(access, kind));
    if (!list || LLVMGetMDNodeNumOperands(list) > MAX_SCOPES)
        return 0;
    LLVMGetMDNodeOperands(list, scopes);
    return LLVMGetMDNodeNumOperands(list);
}

// The vectorizer records its checks for overlap in this way.
static bool excludes_scopes_of(LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef excluded[MAX_SCOPES];
    LLVMValueRef scopes[MAX_SCOPES];
    const unsigned excluded_count = list_scopes(a, "noalias", excluded);
    const unsigned count = list_scopes(b, "alias.scope", scopes);
    for (unsigned i = 0; i < count; i++) {
        unsigned at = 0;
        while (at < excluded_count && excluded[at] != scopes[i])
            at++;
        if (at == excluded_count)
            return false;
    }
    return count > 0;
}

bool extents_are_apart(Extent a, LLVMValueRef at_a, Extent b, LLVMValueRef at_b) {
    if (a.origin == b.origin)
        return a.high <= b.low || b.high <= a.low;
    if (!at_a || !at_b)
        return false;
    // Only then does accesses_alias() go by objects and types, which hold for a whole extent.
    LLVMValueRef first = a.origin->pointer.value;
    LLVMValueRef second = b.origin->pointer.value;
    const bool are_unrelated = first != second && !is_gep(first) && !is_gep(second);
    return excludes_scopes_of(at_a, at_b) || excludes_scopes_of(at_b, at_a) ||
           (are_unrelated && accesses_alias(at_a, at_b) == FOLDRY_ALIAS_APART);
}

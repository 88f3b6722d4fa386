// A compare of consecutive numbers with a bound is a `while` instruction on the first of them.
//
// A fixed vector is the start of a scalable one, whose further lanes are off. The back end knows
// that only of a vector that fills a register, and gets even a constant mask from a compare.
#include "llvm/host/predicates.h"

#include "llvm/host/alias.h"
#include "llvm/host/tails.h"
#include "llvm/shuffle.h"

// So few cost no more than a constant predicate and its access do.
enum { MOST_SINGLE_ACCESSES = 3 };

static LLVMValueRef number(const Rewriter *rewriter, uint32_t bits, uint64_t value) {
    return LLVMConstInt(LLVMIntTypeInContext(LLVMGetModuleContext(rewriter->module), bits), value,
                        false);
}

static LLVMTypeRef predicate_type(const Rewriter *rewriter, uint32_t lanes) {
    return LLVMScalableVectorType(LLVMTypeOf(number(rewriter, 1, 0)), lanes);
}

static bool fire(Rewriter *rewriter, LLVMValueRef root) {
    if (!rewriter_may_fire(rewriter, LAW_PREDICATES, root))
        return false;
    LLVMPositionBuilderBefore(rewriter->builder, root);
    return true;
}

// ---- Tails

static LLVMValueRef build_while(const Rewriter *rewriter, Tail tail, uint32_t lanes) {
    LLVMBuilderRef builder = rewriter->builder;
    const bool is_signed = tail.op == OP_SLT || tail.op == OP_SLE;
    const uint32_t bits = MAX(LLVMGetIntTypeWidth(LLVMTypeOf(tail.bound)), WORD_BITS);
    LLVMTypeRef word = LLVMTypeOf(number(rewriter, bits, 0));
    g_autofree char *name = g_strconcat("aarch64.sve.whilel",
                                        tail.op == OP_ULT   ? "o"
                                        : tail.op == OP_ULE ? "s"
                                        : tail.op == OP_SLT ? "t"
                                                            : "e",
                                        NULL);
    return build_intrinsic_call(
        builder, name, (LLVMTypeRef[]){predicate_type(rewriter, lanes), word, NULL},
        (LLVMValueRef[]){LLVMBuildIntCast2(builder, tail.first, word, is_signed, ""),
                         LLVMBuildIntCast2(builder, tail.bound, word, is_signed, "")});
}

static bool is_predicate_length(const Rewriter *rewriter, uint32_t lanes) {
    return lanes > 1 && lanes * CHAR_BIT <= rewriter->scalable_bits && !(lanes & (lanes - 1));
}

static void lower_tail(Rewriter *rewriter, LLVMValueRef mask, GPtrArray *unused) {
    Tail tail;
    if (!value_is_scalable(mask) || !tail_decode(mask, &tail) ||
        !is_predicate_length(rewriter, tail.lanes) || !LLVMGetFirstUse(mask) ||
        !fire(rewriter, mask))
        return;
    rewriter_hand_over(rewriter, mask, build_while(rewriter, tail, tail.lanes));
    g_ptr_array_add(unused, mask);
}

// ---- Fixed vectors

// The lanes of an access that one register holds.
typedef struct {
    const Rewriter *rewriter;
    uint32_t first;
    uint32_t count;
    uint32_t room;
} Piece;

static LLVMValueRef build_scalable(Piece piece, LLVMValueRef vector) {
    LLVMBuilderRef builder = piece.rewriter->builder;
    vector = build_as_integers(builder, vector);
    LLVMTypeRef type = LLVMScalableVectorType(type_of_lane(LLVMTypeOf(vector)), piece.room);
    LLVMValueRef scalar = splat_scalar(vector);
    if (scalar)
        return build_splat_like(builder, scalar, type);
    const bool fits_half = piece.count > 1 && 2 * piece.count <= piece.room;
    LLVMValueRef part = build_slice(builder, vector, piece.first, 1, piece.room >> fits_half);
    return build_intrinsic_call(
        builder, "vector.insert", (LLVMTypeRef[]){type, LLVMTypeOf(part), NULL},
        (LLVMValueRef[]){LLVMGetPoison(type), part, number(piece.rewriter, 64, 0)});
}

static LLVMValueRef build_first_lanes(Piece piece, uint32_t count) {
    const Tail tail = {OP_ULT, number(piece.rewriter, 64, 0), number(piece.rewriter, 64, count), 0};
    return build_while(piece.rewriter, tail, piece.room);
}

// 0 unless the mask is a constant that has just so many first lanes on.
static uint32_t leading_lanes(LLVMValueRef mask) {
    const uint32_t lanes = value_lane_count(mask);
    uint32_t count = 0;
    if (!LLVMIsConstant(mask) || !mask_is_defined(mask))
        return 0;
    while (count < lanes && !LLVMIsNull(constant_lane(mask, count)))
        count++;
    return mask == build_span(LLVMGetTypeContext(LLVMTypeOf(mask)), lanes, 0, count) ? count : 0;
}

// With a select in place of the governing predicate, the back end would fill the further lanes.
static LLVMValueRef build_governed(Piece piece, Op op, LLVMValueRef left, LLVMValueRef right) {
    static const char *const NAMES[OP_COUNT] = {[OP_EQ] = "eq",  [OP_NE] = "ne",  [OP_UGT] = "hi",
                                                [OP_UGE] = "hs", [OP_SGT] = "gt", [OP_SGE] = "ge"};
    if (!NAMES[op])
        return build_governed(piece, OPS[op].swapped, right, left);
    g_autofree char *name = g_strconcat("aarch64.sve.cmp", NAMES[op], NULL);
    LLVMValueRef operands[] = {build_first_lanes(piece, piece.count), build_scalable(piece, left),
                               build_scalable(piece, right)};
    return build_intrinsic_call(piece.rewriter->builder, name,
                                (LLVMTypeRef[]){LLVMTypeOf(operands[1]), NULL}, operands);
}

// A compare of lanes as wide as the access's is made again, on the scalable vectors.
static LLVMValueRef build_predicate(Piece piece, LLVMValueRef mask) {
    const Rewriter *rewriter = piece.rewriter;
    const uint32_t leading = leading_lanes(mask);
    if (leading > 0)
        return build_first_lanes(piece, MIN(leading - MIN(leading, piece.first), piece.count));
    Tail tail;
    if (piece.first == 0 && tail_decode(mask, &tail))
        return LLVMBuildAnd(rewriter->builder, build_first_lanes(piece, piece.count),
                            build_while(rewriter, tail, piece.room), "");
    LLVMTypeRef lanes = type_with_lane(
        LLVMTypeOf(mask), LLVMTypeOf(number(rewriter, rewriter->scalable_bits / piece.room, 0)));
    Decoded compare;
    if (LLVMIsAICmpInst(mask) && decode_instruction(mask, &compare) &&
        LLVMTypeOf(compare.operands[0]) == lanes)
        return build_governed(piece, compare.op, compare.operands[0], compare.operands[1]);
    return build_governed(piece, OP_NE, LLVMBuildSExt(rewriter->builder, mask, lanes, ""),
                          LLVMConstNull(lanes));
}

static bool may_be_zero(LLVMValueRef vector) {
    bool may = LLVMIsConstant(vector);
    for (uint32_t i = 0; may && i < value_lane_count(vector); i++) {
        LLVMValueRef lane = constant_lane(vector, i);
        may = lane && (LLVMIsNull(lane) || LLVMIsUndef(lane));
    }
    return may;
}

// Returns what it loads, as a whole register.
static LLVMValueRef build_piece(Piece piece, const Access *access, uint32_t lane_size) {
    LLVMBuilderRef builder = piece.rewriter->builder;
    const uint64_t offset = (uint64_t)piece.first * lane_size;
    LLVMValueRef value = build_scalable(piece, !access->writes && may_be_zero(access->value)
                                                   ? LLVMConstNull(access->type)
                                                   : access->value);
    LLVMValueRef predicate = build_predicate(piece, access->mask);
    Site site = site_replacing(builder, access->instruction, access->instruction, false);
    site.type = LLVMTypeOf(value);
    if (offset > 0) {
        site.pointer =
            LLVMBuildGEP2(builder, LLVMTypeOf(number(piece.rewriter, CHAR_BIT, 0)), site.pointer,
                          (LLVMValueRef[]){number(piece.rewriter, 64, offset)}, 1, "");
        site.alignment = MIN(site.alignment, offset & -offset);
    }
    if (access->writes)
        return build_access(&site, OP_STORE, FLAG_MASKED, (LLVMValueRef[]){NULL, value, predicate});
    // The back end cannot select some loads that pass a value through.
    LLVMValueRef zero = LLVMConstNull(site.type);
    LLVMValueRef loaded =
        build_access(&site, OP_LOAD, FLAG_MASKED, (LLVMValueRef[]){NULL, predicate, zero});
    if (value != zero)
        loaded = LLVMBuildSelect(builder, predicate, loaded, value, "");
    return build_intrinsic_call(
        builder, "vector.extract",
        (LLVMTypeRef[]){LLVMVectorType(type_of_lane(site.type), piece.room), site.type, NULL},
        (LLVMValueRef[]){loaded, number(piece.rewriter, 64, 0)});
}

// The back end loads each constant lane by itself, and stores neighbours together.
static uint32_t single_accesses(const Access *access, uint32_t lanes) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < lanes; i++)
        count += !LLVMIsNull(constant_lane(access->mask, i)) &&
                 (!access->writes || i == 0 || LLVMIsNull(constant_lane(access->mask, i - 1)));
    return count;
}

static bool is_worth_lowering(const Rewriter *rewriter, const Access *access, Type type) {
    const uint32_t bits = (uint32_t)type.lanes * type.bits;
    const uint32_t pieces = (bits + rewriter->scalable_bits - 1) / rewriter->scalable_bits;
    const uint32_t leading = leading_lanes(access->mask);
    Tail tail;
    if (leading == type.lanes)
        return false;
    if (pieces == 1 && leading > 0)
        return run_is_better_predicated(access, 0, leading);
    if (bits == rewriter->scalable_bits)
        return tail_decode(access->mask, &tail);
    return !LLVMIsConstant(access->mask) ||
           (mask_is_defined(access->mask) &&
            single_accesses(access, type.lanes) > MOST_SINGLE_ACCESSES * pieces);
}

static void lower_access(Rewriter *rewriter, LLVMValueRef instruction, GPtrArray *unused) {
    Access access;
    Type type;
    if (!LLVMIsACallInst(instruction) || !access_decode(instruction, &access) || !access.mask ||
        !access_is_ordinary(&access) || !type_from_llvm(access.type, &type) || type.lanes < 2 ||
        rewriter->scalable_bits % type.bits != 0 ||
        !is_predicate_length(rewriter, rewriter->scalable_bits / type.bits) ||
        (features_have(rewriter->features, "strict-align") &&
         access.alignment * CHAR_BIT < type.bits) ||
        !is_worth_lowering(rewriter, &access, type) || !fire(rewriter, instruction))
        return;
    const uint32_t room = rewriter->scalable_bits / type.bits;
    LLVMValueRef parts[MAX_LANES / 2];
    uint32_t count = 0;
    for (uint32_t first = 0; first < type.lanes; first += room)
        parts[count++] = build_piece((Piece){rewriter, first, MIN(room, type.lanes - first), room},
                                     &access, type.bits / CHAR_BIT);
    if (!access.writes)
        rewriter_hand_over(rewriter, instruction,
                           build_slice(rewriter->builder,
                                       build_concat(rewriter->builder, parts, count), 0, 1,
                                       type.lanes));
    g_ptr_array_add(unused, instruction);
}

// A predicate for first lanes takes one instruction or two, and any other takes four.
bool run_is_better_predicated(const Access *access, uint32_t first, uint32_t count) {
    return __builtin_popcount(count) > (first > 0 && access->writes ? 2 : 1);
}

void lower_predicates(Rewriter *rewriter, LLVMBasicBlockRef block) {
    if (rewriter->scalable_bits == 0)
        return;
    g_autoptr(GPtrArray) masks = g_ptr_array_new();
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        lower_tail(rewriter, at, masks);
        if (rewriter->predicates_fixed)
            lower_access(rewriter, at, accesses);
    }
    erase_unused(rewriter, masks);
    for (guint i = 0; i < accesses->len; i++)
        rewriter_erase(rewriter, accesses->pdata[i]);
}

// Shows GIMPLE to the selector. It promises no flags, so signed arithmetic is read as wrapping.
#include "host.h"

#include "value-query.h"

namespace {

// A step that a statement implies. It stands in the low bits of the handle of a tree.
enum class Step : uint8_t {
    None,
    Lower,
    Upper,
    WideLower, // by the tree's own sign
    WideUpper,
    Wide,
    Pairs, // the sums of the neighbours among those
    Packed // the two operands of the statement that defines the tree, end to end
};
constexpr FoldryValue STEP_MASK = 7;
constexpr uint32_t MANY_USES = 33;

FoldryValue step_of(tree value, Step step) {
    return handle_of(value) | static_cast<FoldryValue>(step);
}

uint32_t by_sign(tree value, FoldryOpcode if_signed, FoldryOpcode if_unsigned) {
    return TYPE_UNSIGNED(TREE_TYPE(value)) ? if_unsigned : if_signed;
}

uint32_t extension_of(tree value) {
    return by_sign(value, FOLDRY_OP_SEXT, FOLDRY_OP_ZEXT);
}

void show(FoldryView *view, uint32_t opcode, FoldryValue a, FoldryValue b = 0, FoldryValue c = 0) {
    view->opcode = opcode;
    view->operands[0] = a;
    view->operands[1] = b;
    view->operands[2] = c;
}

void show_half(FoldryView *view, tree value, bool is_upper) {
    show(view, FOLDRY_OP_SLICE, handle_of(value));
    view->constant = is_upper ? view->type.lanes : 0;
}

void show_unpacked(FoldryView *view, tree value, bool is_upper) {
    if (view->type.bits == 1)
        show_half(view, value, is_upper);
    else
        show(view, extension_of(value), step_of(value, is_upper ? Step::Upper : Step::Lower));
}

void show_packed(FoldryView *view, const gimple *pack) {
    show(view, FOLDRY_OP_CONCAT, handle_of(gimple_assign_rhs1(pack)),
         handle_of(gimple_assign_rhs2(pack)));
}

void show_step(FoldryView *view, tree value, Step step) {
    view->traits = FOLDRY_TRAIT_IMPLIED;
    const bool is_half = step == Step::Lower || step == Step::Upper;
    if (!is_half)
        view->type.bits *= 2;
    if (step != Step::Packed && step != Step::Wide)
        view->type.lanes /= 2;
    if (is_half)
        show_half(view, value, step == Step::Upper);
    else if (step == Step::Packed)
        show_packed(view, SSA_NAME_DEF_STMT(value));
    else if (step == Step::Wide)
        show(view, extension_of(value), handle_of(value));
    else if (step == Step::Pairs)
        show(view, FOLDRY_OP_PAIRSUM, step_of(value, Step::Wide));
    else
        show_unpacked(view, value, step == Step::WideUpper);
}

void show_cast(FoldryView *view, tree value, bool keeps_bits) {
    const FoldryType from = shown_type(TREE_TYPE(value));
    const FoldryType to = view->type;
    if (from.lanes != to.lanes)
        return;
    if (from.bits == to.bits)
        show_half(view, value, false);
    else if (from.bits == 1 && keeps_bits)
        show(view, FOLDRY_OP_SEXT, handle_of(value));
    else if (from.bits > 1 && to.bits > 1)
        show(view, from.bits < to.bits ? extension_of(value) : uint32_t{FOLDRY_OP_TRUNC},
             handle_of(value));
}

FoldryValue splat(const FoldryView *view, uint64_t value) {
    return host_constant(nullptr, view->type, value);
}

// Only by a constant, since the machine gives a value for any amount and programs may lean on that.
void show_shift(FoldryView *view, uint32_t opcode, FoldryValue value, tree amount) {
    tree lane = TREE_CODE(amount) == VECTOR_CST ? uniform_vector_p(amount) : amount;
    if (lane && tree_fits_uhwi_p(lane) && tree_to_uhwi(lane) - 1 < view->type.bits - 1U)
        show(view, opcode, value, splat(view, tree_to_uhwi(lane)));
}

// Of one that takes its operands as they are; or opaque.
uint32_t plain_opcode(tree_code code, tree first) {
    switch (code) {
    case PLUS_EXPR:
        return FOLDRY_OP_ADD;
    case MINUS_EXPR:
        return FOLDRY_OP_SUB;
    case MULT_EXPR:
        return FOLDRY_OP_MUL;
    case BIT_AND_EXPR:
        return FOLDRY_OP_AND;
    case BIT_IOR_EXPR:
        return FOLDRY_OP_OR;
    case BIT_XOR_EXPR:
        return FOLDRY_OP_XOR;
    case MIN_EXPR:
        return by_sign(first, FOLDRY_OP_SMIN, FOLDRY_OP_UMIN);
    case MAX_EXPR:
        return by_sign(first, FOLDRY_OP_SMAX, FOLDRY_OP_UMAX);
    case ABS_EXPR:
    case ABSU_EXPR:
        return by_sign(first, FOLDRY_OP_ABS, FOLDRY_OP_OPAQUE);
    case EQ_EXPR:
        return FOLDRY_OP_EQ;
    case NE_EXPR:
        return FOLDRY_OP_NE;
    case GT_EXPR:
        return by_sign(first, FOLDRY_OP_SGT, FOLDRY_OP_UGT);
    case GE_EXPR:
        return by_sign(first, FOLDRY_OP_SGE, FOLDRY_OP_UGE);
    case LT_EXPR:
        return by_sign(first, FOLDRY_OP_SLT, FOLDRY_OP_ULT);
    case LE_EXPR:
        return by_sign(first, FOLDRY_OP_SLE, FOLDRY_OP_ULE);
    case VEC_COND_EXPR:
        return FOLDRY_OP_SELECT;
    default:
        return FOLDRY_OP_OPAQUE;
    }
}

void show_widening(FoldryView *view, tree_code code, tree a, tree b) {
    const bool is_upper = code == VEC_WIDEN_PLUS_HI_EXPR || code == VEC_WIDEN_MINUS_HI_EXPR ||
                          code == VEC_WIDEN_MULT_HI_EXPR || code == VEC_WIDEN_LSHIFT_HI_EXPR;
    const Step step = is_upper ? Step::WideUpper : Step::WideLower;
    if (code == VEC_WIDEN_LSHIFT_LO_EXPR || code == VEC_WIDEN_LSHIFT_HI_EXPR)
        show_shift(view, FOLDRY_OP_SHL, step_of(a, step), b);
    else if (types_compatible_p(TREE_TYPE(a), TREE_TYPE(b)))
        show(view,
             code == VEC_WIDEN_PLUS_LO_EXPR || code == VEC_WIDEN_PLUS_HI_EXPR     ? FOLDRY_OP_ADD
             : code == VEC_WIDEN_MINUS_LO_EXPR || code == VEC_WIDEN_MINUS_HI_EXPR ? FOLDRY_OP_SUB
                                                                                  : FOLDRY_OP_MUL,
             step_of(a, step), step_of(b, step));
}

void show_statement(FoldryView *view, const gimple *statement) {
    const tree_code code = gimple_assign_rhs_code(statement);
    tree a = gimple_assign_rhs1(statement);
    tree b = gimple_assign_rhs2(statement);
    switch (code) {
    case SSA_NAME:
    CASE_CONVERT:
        return show_cast(view, a, false);
    case VIEW_CONVERT_EXPR:
        return show_cast(view, TREE_OPERAND(a, 0), true);
    case BIT_NOT_EXPR:
        return show(view, FOLDRY_OP_XOR, handle_of(a), splat(view, UINT64_MAX));
    case NEGATE_EXPR:
        return show(view, FOLDRY_OP_SUB, splat(view, 0), handle_of(a));
    case LSHIFT_EXPR:
        return show_shift(view, FOLDRY_OP_SHL, handle_of(a), b);
    case RSHIFT_EXPR:
        return show_shift(view, by_sign(a, FOLDRY_OP_ASHR, FOLDRY_OP_LSHR), handle_of(a), b);
    case VEC_UNPACK_LO_EXPR:
    case VEC_UNPACK_HI_EXPR:
        return show_unpacked(view, a, code == VEC_UNPACK_HI_EXPR);
    case VEC_PACK_TRUNC_EXPR:
        return view->type.bits == 1 ? show_packed(view, statement)
                                    : show(view, FOLDRY_OP_TRUNC,
                                           step_of(gimple_assign_lhs(statement), Step::Packed));
    case VEC_WIDEN_PLUS_LO_EXPR:
    case VEC_WIDEN_PLUS_HI_EXPR:
    case VEC_WIDEN_MINUS_LO_EXPR:
    case VEC_WIDEN_MINUS_HI_EXPR:
    case VEC_WIDEN_MULT_LO_EXPR:
    case VEC_WIDEN_MULT_HI_EXPR:
    case VEC_WIDEN_LSHIFT_LO_EXPR:
    case VEC_WIDEN_LSHIFT_HI_EXPR:
        return show_widening(view, code, a, b);
    case WIDEN_SUM_EXPR:
        if (shown_type(TREE_TYPE(a)).lanes == 2 * view->type.lanes &&
            2 * shown_type(TREE_TYPE(a)).bits == view->type.bits &&
            only_total_is_read(gimple_assign_lhs(statement)))
            show(view, FOLDRY_OP_ADD, handle_of(b), step_of(a, Step::Pairs));
        return;
    default:
        return show(view, plain_opcode(code, a), handle_of(a), handle_of(b),
                    handle_of(gimple_assign_rhs3(statement)));
    }
}

// A name in an abnormal phi must not live any longer than it does.
bool is_operand(tree value) {
    return TREE_CODE(value) == VECTOR_CST ||
           (TREE_CODE(value) == SSA_NAME && !SSA_NAME_OCCURS_IN_ABNORMAL_PHI(value));
}

uint32_t count_uses(tree value) {
    uint32_t count = 0;
    imm_use_iterator uses;
    use_operand_p use = nullptr;
    FOR_EACH_IMM_USE_FAST(use, uses, value) {
        count += !is_gimple_debug(USE_STMT(use));
        if (count == MANY_USES)
            break;
    }
    return count;
}

} // namespace

FoldryType shown_type(tree type) {
    uint64_t lanes = 0;
    if (!VECTOR_TYPE_P(type) || !INTEGRAL_TYPE_P(TREE_TYPE(type)) ||
        !TYPE_VECTOR_SUBPARTS(type).is_constant(&lanes))
        return {};
    const uint64_t bits = TYPE_PRECISION(TREE_TYPE(type));
    const bool is_mask = VECTOR_BOOLEAN_TYPE_P(type);
    if (lanes < 2 || bits < 8 ||
        (lanes * bits != REGISTER_BITS && (is_mask || 2 * lanes * bits != REGISTER_BITS)))
        return {};
    const FoldryType held = {static_cast<uint16_t>(bits), static_cast<uint16_t>(lanes)};
    // SVE's vectors can have these sizes too.
    if (TYPE_MODE(type) != TYPE_MODE(vector_of(held, UNSIGNED)))
        return {};
    return is_mask ? FoldryType{1, held.lanes} : held;
}

void host_inspect(void *context, FoldryValue handle, FoldryView *view) {
    const Host *host = static_cast<const Host *>(context);
    tree value = tree_of(handle & ~STEP_MASK);
    view->type = is_operand(value) ? shown_type(TREE_TYPE(value)) : FoldryType{};
    if (view->type.bits == 0)
        return;
    if (handle & STEP_MASK)
        return show_step(view, value, static_cast<Step>(handle & STEP_MASK));
    const gimple *definition = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
    const_basic_block block = definition ? gimple_bb(definition) : nullptr;
    if (host->entry && !(block && flow_bb_inside_loop_p(host->entry->dest->loop_father, block)))
        view->traits = FOLDRY_TRAIT_INVARIANT;
    if (definition) {
        view->use_count = count_uses(value);
        if (host->entry && block == host->entry->dest && gimple_code(definition) == GIMPLE_PHI)
            view->traits = FOLDRY_TRAIT_CARRIED;
        if (is_gimple_assign(definition))
            show_statement(view, definition);
    } else if (tree lane = uniform_integer_cst_p(value)) {
        view->opcode = FOLDRY_OP_CONSTANT;
        view->constant = zext_hwi(TREE_INT_CST_LOW(lane), view->type.bits);
    }
}

// GCC knows ranges only of scalars, and so of the vectors that repeat one.
void host_know(void * /*context*/, FoldryValue handle, FoldryKnown *known) {
    tree value = tree_of(handle);
    gimple *definition = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
    tree lane = definition && gimple_assign_single_p(definition)
                    ? uniform_vector_p(gimple_assign_rhs1(definition))
                    : nullptr;
    int_range<1> range;
    if (!lane || !INTEGRAL_TYPE_P(TREE_TYPE(lane)) ||
        TYPE_PRECISION(TREE_TYPE(lane)) != shown_type(TREE_TYPE(value)).bits ||
        !get_range_query(cfun)->range_of_expr(range, lane, definition) || range.undefined_p())
        return;
    const int64_t least = range.lower_bound().to_shwi();
    const int64_t most = range.upper_bound().to_shwi();
    if (least <= most) {
        known->least = least;
        known->most = most;
    }
}

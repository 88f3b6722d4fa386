// GIMPLE leaves open which lanes a widening sum merges, and nothing in GCC 12 keeps several sums
// from sharing one vector. So other lanes are merged only where just the total is read.
#include "host.h"

#include "internal-fn.h"

namespace {

constexpr unsigned MAX_SUMS = 64;

// The vector of which `value` is that half, or null.
tree whole_of(tree value, bool is_upper) {
    const gimple *half = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
    if (!half || !is_gimple_assign(half) || gimple_assign_rhs_code(half) != BIT_FIELD_REF)
        return nullptr;
    tree field = gimple_assign_rhs1(half);
    tree whole = TREE_OPERAND(field, 0);
    const FoldryType own = shown_type(TREE_TYPE(value));
    const FoldryType all = shown_type(TREE_TYPE(whole));
    return own.bits > 1 && own.bits == all.bits && 2 * own.lanes == all.lanes &&
                   known_eq(bit_field_offset(field), is_upper ? REGISTER_BITS / 2 : 0U)
               ? whole
               : nullptr;
}

// The sum of both halves of `whole`, if that is all that reads this one.
tree halves_summed(tree half, tree whole) {
    use_operand_p use = nullptr;
    gimple *sum = nullptr;
    if (TREE_CODE(half) != SSA_NAME || !single_imm_use(half, &use, &sum) ||
        !is_gimple_assign(sum) || gimple_assign_rhs_code(sum) != PLUS_EXPR)
        return nullptr;
    for (const bool is_upper : {false, true})
        if (whole_of(gimple_assign_rhs1(sum), is_upper) == whole &&
            whole_of(gimple_assign_rhs2(sum), !is_upper) == whole)
            return gimple_assign_lhs(sum);
    return nullptr;
}

// The vector whose total takes in that of `sum` by way of this user, or null.
tree total_passed_to(const gimple *user, tree sum) {
    if (gimple_code(user) == GIMPLE_PHI)
        return gimple_phi_result(user);
    if (!is_gimple_assign(user) || TREE_CODE(gimple_assign_lhs(user)) != SSA_NAME)
        return nullptr;
    tree result = gimple_assign_lhs(user);
    const FoldryType from = shown_type(TREE_TYPE(sum));
    const FoldryType to = shown_type(TREE_TYPE(result));
    switch (gimple_assign_rhs_code(user)) {
    case BIT_FIELD_REF:
        return halves_summed(result, sum);
    case SSA_NAME:
    case VIEW_CONVERT_EXPR:
    CASE_CONVERT:
    case PLUS_EXPR:
    case WIDEN_SUM_EXPR:
        return from.bits == to.bits && from.lanes == to.lanes ? result : nullptr;
    default:
        return nullptr;
    }
}

} // namespace

bool only_total_is_read(tree sum) {
    auto_vec<tree, MAX_SUMS> sums;
    sums.quick_push(sum);
    for (unsigned i = 0; i < sums.length(); i++) {
        imm_use_iterator uses;
        use_operand_p use = nullptr;
        FOR_EACH_IMM_USE_FAST(use, uses, sums[i]) {
            const gimple *user = USE_STMT(use);
            if (is_gimple_debug(user) || gimple_call_internal_p(user, IFN_REDUC_PLUS))
                continue;
            tree next = total_passed_to(user, sums[i]);
            if (!next || sums.length() == MAX_SUMS)
                return false;
            if (!sums.contains(next))
                sums.quick_push(next);
        }
    }
    return true;
}

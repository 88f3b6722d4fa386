// The pass runs after the vectorizers and before vectors are lowered, so that GCC's last round of
// cleaning follows it.
#include "plugin/settings.h"

#include "host.h"

// clang-format off
#include "context.h"
#include "diagnostic-core.h"
#include "gimple-range.h"
#include "plugin-version.h"
#include "tree-pass.h"
// clang-format on

// GCC loads no plugin without it. Foldry's licence allows the combination.
[[gnu::visibility("default")]] int plugin_is_GPL_compatible; // NOLINT(misc-use-internal-linkage)

namespace {

Settings *settings;

int allows(void * /*context*/, uint32_t rule) {
    return settings_allow(settings, rule);
}

void notice(void * /*context*/, uint32_t rule, FoldryValue root) {
    const char *name = settings_count(settings, rule);
    if (dump_enabled_p())
        dump_printf_loc(MSG_OPTIMIZED_LOCATIONS, SSA_NAME_DEF_STMT(tree_of(root)), "foldry: %s\n",
                        name);
}

void place(void *context, FoldryValue instruction) {
    static_cast<Host *>(context)->root = SSA_NAME_DEF_STMT(tree_of(instruction));
}

int selects(void * /*context*/, const FoldryInstruction *instruction) {
    return machine_is_selected(instruction);
}

edge entry_of(const class loop *loop) {
    edge entry = nullptr;
    for (edge way : loop->header->preds) {
        if (flow_bb_inside_loop_p(loop, way->src))
            continue;
        if (entry || way->flags & EDGE_COMPLEX)
            return nullptr;
        entry = way;
    }
    return entry;
}

void list_vectors(basic_block block, vec<FoldryValue> &values) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        tree value = is_gimple_assign(gsi_stmt(at)) ? gimple_assign_lhs(gsi_stmt(at)) : nullptr;
        if (value && TREE_CODE(value) == SSA_NAME && !gimple_vuse(gsi_stmt(at)) &&
            shown_type(TREE_TYPE(value)).bits > 0)
            values.safe_push(handle_of(value));
    }
}

void select_block(basic_block block, const vec<FoldryValue> &values) {
    Host own = {};
    own.features = {TARGET_DOTPROD != 0, TARGET_SIMD_RDMA != 0,
                    !program_reads_status() && !flag_rounding_math && !flag_signaling_nans};
    own.entry = loop_outer(block->loop_father) ? entry_of(block->loop_father) : nullptr;
    FoldryHost host = {};
    host.context = &own;
    host.inspect = host_inspect;
    host.can_build = host_can_build;
    host.build = host_build;
    host.constant = host_constant;
    host.allows = allows;
    host.know = host_know;
    FoldryBlock shown = {};
    shown.instructions = values.address();
    shown.count = values.length();
    shown.is_in_loop = own.entry != nullptr;
    shown.register_bits = REGISTER_BITS;
    shown.scratch_size = foldry_scratch_size(shown.count);
    shown.scratch = xmalloc(shown.scratch_size);
    shown.place = place;
    shown.replace = host_replace;
    shown.notice = notice;
    shown.selects = selects;
    shown.keeps_to_registers = true;
    foldry_select(foldry_aarch64_tables, &host, &shown);
    free(shown.scratch);
    if (own.entry)
        gsi_commit_one_edge_insert(own.entry, nullptr);
}

const pass_data PASS = {
    GIMPLE_PASS, "foldry", OPTGROUP_VEC, TV_PLUGIN_RUN, PROP_ssa | PROP_cfg, 0, 0, 0, 0};

struct Pass final : gimple_opt_pass {
    Pass() : gimple_opt_pass(PASS, g) {}

    // With -ftrapv an overflow is an effect, and the lower half of a vector is first only on
    // little-endian machines. The costs are of time, and say too little about size.
    bool gate(function * /*body*/) override {
        return TARGET_SIMD && !BYTES_BIG_ENDIAN && !flag_trapv && !optimize_size;
    }

    unsigned execute(function *body) override {
        bool has_started = false;
        basic_block block = nullptr;
        FOR_EACH_BB_FN(block, body) {
            auto_vec<FoldryValue> values;
            list_vectors(block, values);
            if (values.is_empty())
                continue;
            if (!has_started) {
                loop_optimizer_init(AVOID_CFG_MODIFICATIONS);
                enable_ranger(body);
                has_started = true;
            }
            select_block(block, values);
        }
        if (has_started) {
            disable_ranger(body);
            loop_optimizer_finalize();
        }
        return 0;
    }
};

void warn(void * /*context*/, const char *message) {
    warning_at(UNKNOWN_LOCATION, 0, "%s", message);
}

} // namespace

[[gnu::visibility("default")]] int plugin_init(plugin_name_args *plugin_info,
                                               plugin_gcc_version *version) {
    if (!plugin_default_version_check(version, &gcc_version)) {
        error("Foldry%'s plugin was built for another GCC; build it again");
        return 1;
    }
    static struct plugin_info about = {FOLDRY_VERSION, "Selects NEON instructions by proved rules"};
    settings = settings_read(foldry_aarch64_tables, warn, nullptr);
    register_pass_info pass = {new Pass, "veclower2", 1, PASS_POS_INSERT_BEFORE};
    register_callback(plugin_info->base_name, PLUGIN_INFO, nullptr, &about);
    register_callback(plugin_info->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    watch_for_status_readers(plugin_info->base_name);
    return 0;
}

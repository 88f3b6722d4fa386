// Whether the program could read FPSR.QC. A file that could marks its functions. A link spreads the
// mark to all functions, before it splits them into partitions that are compiled apart.
#include "host.h"

// clang-format off
#include "cgraph.h"
#include "attribs.h"
// clang-format on

namespace {

constexpr char MARK[] = "foldry reads status";

bool has_looked;
bool reads_status;

bool has_assembly_that_reads_status(function *body) {
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            if (const gasm *statement = dyn_cast<gasm *>(gsi_stmt(at)))
                if (machine_assembly_reads_status(gimple_asm_string(statement)))
                    return true;
    }
    return false;
}

// The step of a link that sees the whole program has no bodies.
bool is_reader(cgraph_node *node) {
    if (in_lto_p && !flag_wpa && node->has_gimple_body_p() && !node->clone_of &&
        !node->in_other_partition)
        node->get_untransformed_body();
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    tree name = DECL_NAME(node->decl);
    return lookup_attribute(MARK, DECL_ATTRIBUTES(node->decl)) ||
           (name && machine_function_reads_status(IDENTIFIER_POINTER(name))) ||
           (body && body->cfg && has_assembly_that_reads_status(body));
}

void look_for_readers(void * /*event*/, void * /*context*/) {
    has_looked = true;
    for (const asm_node *node = symtab->first_asm_symbol(); node; node = node->next)
        reads_status |= machine_assembly_reads_status(TREE_STRING_POINTER(node->asm_str));
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION(node) {
        reads_status |= is_reader(node);
    }
    FOR_EACH_DEFINED_FUNCTION(node) {
        tree &attributes = DECL_ATTRIBUTES(node->decl);
        if (reads_status && !lookup_attribute(MARK, attributes))
            attributes = tree_cons(get_identifier(MARK), NULL_TREE, attributes);
    }
}

// A link has no event of its own at its start.
void look_in_link(void *event, void *context) {
    if (in_lto_p && !has_looked)
        look_for_readers(event, context);
}

} // namespace

void watch_for_status_readers(const char *plugin) {
    register_callback(plugin, PLUGIN_ALL_IPA_PASSES_START, look_for_readers, nullptr);
    register_callback(plugin, PLUGIN_PASS_EXECUTION, look_in_link, nullptr);
}

bool program_reads_status() {
    return reads_status;
}

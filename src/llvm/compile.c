// The output comes from one run of llc on the whole module. Before that, the functions that rules
// have changed are tried by themselves, if the guard is on or llc may fail on them. One that is
// rejected is rewritten anew with some blocks spared, or is kept as it was.
#include "llvm/compile.h"

#include "rewrite/layout.h"
#include "llvm/guard.h"
#include "llvm/host.h"
#include "llvm/internal.h"
#include "llvm/pieces.h"

enum { MAX_TRIES = 5, MAX_CHANGES_TRIED_WHOLE = 4 };

static void change_clear(gpointer data) {
    Change *change = data;
    g_free(change->name);
    g_free(change->failure);
    g_array_unref(change->fired);
    g_byte_array_unref(change->blocks);
    function_cost_clear(&change->before);
    function_cost_clear(&change->after);
    g_free(change->assembly[SIDE_SOURCE]);
    g_free(change->assembly[SIDE_TARGET]);
}

static Change *change_at(const GArray *changes, guint place) {
    return &g_array_index(changes, Change, place);
}

uint32_t change_spared_blocks(const Change *change) {
    uint32_t count = 0;
    for (guint i = 0; i < change->blocks->len; i++)
        count += change->blocks->data[i] == BLOCK_SPARED;
    return count;
}

// ---- Rewriting

static void note_block(void *blocks, uint32_t rule, LLVMValueRef root) {
    (void)rule;
    g_hash_table_add(blocks, LLVMGetInstructionParent(root));
}

static void rewrite_function(Rewriter *rewriter, Function *function, Change *change) {
    g_autoptr(GHashTable) spared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) rewritten = g_hash_table_new(NULL, NULL);
    g_autofree LLVMBasicBlockRef *blocks = g_new(LLVMBasicBlockRef, change->blocks->len);
    LLVMGetBasicBlocks(function, blocks);
    uint8_t *states = change->blocks->data;
    for (guint i = 0; i < change->blocks->len; i++)
        if (states[i] == BLOCK_SPARED)
            g_hash_table_add(spared, blocks[i]);
    rewriter_set_observer(rewriter,
                          (Observer){.notice = note_block, .context = rewritten, .spared = spared});
    g_array_unref(change->fired);
    change->fired = rewriter_run(rewriter, function);
    for (guint i = 0; i < change->blocks->len; i++)
        if (states[i] < BLOCK_SPARED)
            states[i] =
                g_hash_table_contains(rewritten, blocks[i]) ? BLOCK_REWRITTEN : BLOCK_UNCHANGED;
    guard_lay_out(function, change->blocks);
}

static GArray *rewrite_functions(Module *module, const Machine *machine, const uint32_t *tables,
                                 GHashTable *spared) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, change_clear);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        const guint count = LLVMCountBasicBlocks(functions->pdata[i]);
        Change change = {.name = g_strdup(function_name(functions->pdata[i])),
                         .fired = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                         .blocks = g_byte_array_new_take(g_malloc0(count), count)};
        if (!spared || !g_hash_table_contains(spared, change.name))
            rewrite_function(rewriter, functions->pdata[i], &change);
        g_array_append_val(changes, change);
    }
    return changes;
}

uint32_t change_main_rule(const Change *change, const uint32_t *tables) {
    const uint32_t *fired = &g_array_index(change->fired, uint32_t, 0);
    for (guint i = 0; i < change->fired->len; i++)
        if (!tables[HEADER_LAWS] || fired[i] < tables[HEADER_LAWS])
            return fired[i];
    return fired[0];
}

GArray *module_rewrite(Module *module, const Machine *machine, const uint32_t *tables) {
    return rewrite_functions(module, machine, tables, NULL);
}

static uint32_t place_at(const GArray *places, guint index) {
    return g_array_index(places, uint32_t, index);
}

// The functions whose rewritten code is to be emitted.
static GArray *changed_places(const Module *module, const GArray *changes) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (uint32_t i = 0; i < changes->len; i++)
        if (change_at(changes, i)->fired->len > 0 && !change_at(changes, i)->was_kept &&
            function_is_emitted(functions->pdata[i]))
            g_array_append_val(places, i);
    return places;
}

// llc quotes the name of each block, and a loop is known by that wherever it is laid out.
static void name_blocks(const Module *module, const GArray *places) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < places->len; i++)
        if (LLVMCountBasicBlocks(functions->pdata[place_at(places, i)]) > 1)
            function_name_values(functions->pdata[place_at(places, i)]);
}

static Module *parse_again(const Compilation *compilation, GError **error) {
    Module *module =
        module_parse(compilation->label, compilation->input, compilation->machine.target, error);
    if (module)
        codegen_adopt_layout(module, &compilation->machine);
    return module;
}

// The input, with just these functions rewritten.
static Module *rewrite_again(const Compilation *compilation, const GArray *changes,
                             const GArray *places, GError **error) {
    Module *module = parse_again(compilation, error);
    if (!module)
        return NULL;
    g_autoptr(Rewriter) rewriter = rewriter_new(&compilation->machine, compilation->tables);
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < places->len; i++)
        rewrite_function(rewriter, functions->pdata[place_at(places, i)],
                         change_at(changes, place_at(places, i)));
    name_blocks(module, places);
    return module;
}

// ---- Trying functions

typedef struct {
    const Compilation *compilation;
    GArray *changes;
    GPtrArray *originals; // the functions, with their blocks named
} Trial;

static void take_code(Change *change, Side side, const GArray *codes, guint place) {
    const FunctionCode *code = &g_array_index(codes, FunctionCode, place);
    FunctionCost *cost = side == SIDE_SOURCE ? &change->before : &change->after;
    function_cost_clear(cost);
    *cost = code->cost;
    if (cost->loops)
        g_array_ref(cost->loops);
    g_free(change->assembly[side]);
    change->assembly[side] = g_strdup(code->listing);
}

// It then counts as one in which no rule fires.
static void give_up(Change *change, const char *failure) {
    change->failure = g_strdup(failure);
    change->has_costs = false;
    g_array_set_size(change->fired, 0);
}

static bool assembles(const Trial *trial, guint place) {
    Change *change = change_at(trial->changes, place);
    const Machine own =
        function_machine(trial->originals->pdata[place], &trial->compilation->machine);
    g_autoptr(GError) error = NULL;
    if (!codegen_may_exceed(&own) || !change->assembly[SIDE_TARGET] ||
        codegen_check_instructions(&own, change->assembly[SIDE_TARGET], &error))
        return true;
    change->failure = g_strconcat(trial->compilation->label, ": ", error->message, NULL);
    return false;
}

static bool take_rewritten(const Trial *trial, const CodeRequest *request, GError **error) {
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(Timing));
    for (guint i = 0; i < request->places->len; i++) {
        const uint32_t place = place_at(request->places, i);
        Change *change = change_at(trial->changes, place);
        const char *failure = g_array_index(request->codes, FunctionCode, place).failure;
        take_code(change, SIDE_TARGET, request->codes, place);
        change->has_costs =
            trial->compilation->guards && change->before.loops && change->after.loops;
        if (failure)
            give_up(change, failure);
        Function *function = trial->originals->pdata[place];
        if (change->has_costs && change->before.loops->len > 0)
            g_array_append_vals(
                timings, ((Timing[]){{function, &change->before}, {function, &change->after}}), 2);
    }
    return guard_time_loops(timings, &trial->compilation->machine, error);
}

// Leaves in `places` those that are to be tried again.
static void judge(const Trial *trial, GArray *places, bool may_retry) {
    guint left = 0;
    for (guint i = 0; i < places->len; i++) {
        const uint32_t place = place_at(places, i);
        Change *change = change_at(trial->changes, place);
        if (change->failure)
            continue;
        if (change->has_costs && function_saves_size(trial->originals->pdata[place]))
            change->was_kept =
                function_got_larger(&change->before, &change->after) || !assembles(trial, place);
        else if (!change->has_costs || !guard_rejects(&change->before, &change->after))
            change->was_kept = !assembles(trial, place);
        else if (may_retry && guard_spare_blocks(trial->originals->pdata[place], &change->before,
                                                 &change->after, change->blocks))
            g_array_index(places, uint32_t, left++) = place;
        else
            change->was_kept = true;
        change->was_tried_again |= left > 0 && place_at(places, left - 1) == place;
    }
    g_array_set_size(places, left);
}

// The first try may as well be the output, unless it is likely to be thrown away and much of it is
// then compiled in vain.
static bool should_try_whole(const Compilation *compilation, const Module *module,
                             const GArray *places) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    uint64_t all = 0;
    uint64_t changed = 0;
    for (guint i = 0; i < functions->len; i++)
        all += function_instruction_count(functions->pdata[i]);
    for (guint i = 0; i < places->len; i++)
        changed += function_instruction_count(functions->pdata[place_at(places, i)]);
    return compilation->output == OUTPUT_ASSEMBLY &&
           (!compilation->guards || (places->len <= MAX_CHANGES_TRIED_WHOLE && 2 * changed > all));
}

static bool try_first(const Trial *trial, const Module *original, CodeRequest *rewritten,
                      GError **error) {
    const Compilation *compilation = trial->compilation;
    const GArray *places = rewritten->places;
    g_autoptr(GArray) codes = function_codes_new(original);
    CodeRequest requests[] = {*rewritten, {original, places, .codes = codes}};
    compile_in_pieces(requests, compilation->guards || compilation->lists_assembly ? 2 : 1,
                      &compilation->machine, compilation->threads);
    *rewritten = requests[0];
    for (guint i = 0; i < places->len; i++) {
        const uint32_t place = place_at(places, i);
        if (g_array_index(codes, FunctionCode, place).failure)
            return fail(error, "%s", g_array_index(codes, FunctionCode, place).failure);
        take_code(change_at(trial->changes, place), SIDE_SOURCE, codes, place);
    }
    return take_rewritten(trial, rewritten, error);
}

static bool try_again(const Trial *trial, const GArray *places, GError **error) {
    const Compilation *compilation = trial->compilation;
    g_autoptr(Module) module = rewrite_again(compilation, trial->changes, places, error);
    if (!module)
        return false;
    g_autoptr(GArray) codes = function_codes_new(module);
    CodeRequest request = {module, places, .locates_failures = true, .codes = codes};
    compile_in_pieces(&request, 1, &compilation->machine, compilation->threads);
    return take_rewritten(trial, &request, error);
}

// Settles the fate of each changed function. `*whole` gets the module's assembly if that was made.
static bool try_functions(const Module *rewritten, const Compilation *compilation, GArray *changes,
                          GBytes **whole, GError **error) {
    g_autoptr(GArray) places = changed_places(rewritten, changes);
    g_autoptr(Module) original = parse_again(compilation, error);
    if (!original)
        return false;
    name_blocks(original, places);
    name_blocks(rewritten, places);
    g_autoptr(GPtrArray) originals = module_functions(original);
    const Trial trial = {compilation, changes, originals};
    g_autoptr(GArray) codes = function_codes_new(rewritten);
    CodeRequest request = {rewritten, places, .locates_failures = true, .codes = codes,
                           .tries_whole =
                               whole && should_try_whole(compilation, rewritten, places)};
    bool succeeds = try_first(&trial, original, &request, error);
    if (whole)
        *whole = request.whole;
    for (uint32_t tries = 1; succeeds && places->len > 0; tries++) {
        judge(&trial, places, tries < MAX_TRIES);
        succeeds = places->len == 0 || try_again(&trial, places, error);
    }
    return succeeds;
}

// ---- The output

// Functions in which no rule fires are measured only as part of the output.
static bool measure_unchanged(const Module *module, const Compilation *compilation, GBytes *output,
                              GArray *changes, GError **error) {
    const bool has_assembly = compilation->output == OUTPUT_ASSEMBLY;
    if (!has_assembly && !compilation->lists_assembly)
        return true;
    g_autoptr(GBytes) assembly =
        has_assembly ? g_bytes_ref(output)
                     : codegen_run(module, &compilation->machine, OUTPUT_ASSEMBLY, error);
    if (!assembly)
        return false;
    g_autoptr(GArray) codes = function_codes_new(module);
    function_codes_read(codes, module, compilation->machine.target, assembly);
    bool guard_ran = false;
    for (guint i = 0; i < changes->len; i++)
        guard_ran |= change_at(changes, i)->has_costs;
    for (guint i = 0; i < changes->len; i++) {
        Change *change = change_at(changes, i);
        if (change->fired->len > 0)
            continue;
        take_code(change, SIDE_SOURCE, codes, i);
        take_code(change, SIDE_TARGET, codes, i);
        change->has_costs = guard_ran && change->before.loops;
    }
    return true;
}

static bool all_stand(const GArray *changes) {
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = change_at(changes, i);
        if (change->was_kept || change->failure || change->was_tried_again)
            return false;
    }
    return true;
}

// `whole`, unless it is NULL, is the assembly of `first`, the module as it was first rewritten.
static GBytes *compile_settled(const Module *first, GBytes *whole, const Compilation *compilation,
                               GArray *changes, GError **error) {
    g_autoptr(GArray) places = changed_places(first, changes);
    const bool stands = all_stand(changes);
    g_autoptr(Module) again = stands ? NULL : rewrite_again(compilation, changes, places, error);
    if (!stands && !again)
        return NULL;
    const Module *module = again ? again : first;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) code =
        whole && !again ? g_bytes_ref(whole)
                        : codegen_run(module, &compilation->machine, compilation->output, &failure);
    if (code)
        return measure_unchanged(module, compilation, code, changes, error) ? g_steal_pointer(&code)
                                                                            : NULL;
    if (places->len == 0) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    // No function fails by itself, so all are suspect.
    for (guint i = 0; i < places->len; i++)
        give_up(change_at(changes, place_at(places, i)), failure->message);
    return compile_settled(first, NULL, compilation, changes, error);
}

static bool any_may_exceed(const Module *module, const Machine *machine, const GArray *places) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < places->len; i++) {
        const Machine own = function_machine(functions->pdata[place_at(places, i)], machine);
        if (codegen_may_exceed(&own))
            return true;
    }
    return false;
}

GBytes *module_compile(Module *module, const Compilation *compilation, GArray **changes,
                       GError **error) {
    const Machine *machine = &compilation->machine;
    codegen_adopt_layout(module, machine);
    *changes = rewrite_functions(module, machine, compilation->tables, compilation->spared);
    g_autoptr(GArray) places = changed_places(module, *changes);
    if (places->len == 0 && !compilation->lists_assembly)
        return codegen_run(module, machine, compilation->output, error);
    const bool needs_trial = compilation->guards || compilation->lists_assembly ||
                             any_may_exceed(module, machine, places);
    g_autoptr(GError) failure = NULL;
    GBytes *code = needs_trial ? NULL : codegen_run(module, machine, compilation->output, &failure);
    if (code)
        return code;
    g_autoptr(GBytes) whole = NULL;
    if (places->len > 0 &&
        !try_functions(module, compilation, *changes, failure ? NULL : &whole, error))
        return NULL;
    return compile_settled(module, whole, compilation, *changes, error);
}

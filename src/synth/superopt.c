// A function that treats all lanes alike is searched on one lane. What is found is proved again
// as it will be written: on whole vectors, spelled out, and under the function's attributes.
#include "synth/superopt.h"

#include "base/memory.h"
#include "ir/copy.h"
#include "synth/meter.h"
#include "synth/one_lane.h"
#include "llvm/export.h"
#include "llvm/host.h"
#include "llvm/import.h"

// The search does not count the casts between floats and integers, nor what the back end does.
enum { WANTED_FOR_MACHINE = 8, WANTED_ON_FLOATS = 64 };

typedef struct {
    const SuperoptOptions *options;
    const Target *target;
    Machine machine; // with the function's own features
    Graph *graph;
    Imported imported;
    Type t;
    Deadline deadline;
    SuperoptResult result;
} Job;

void superopt_result_clear(SuperoptResult *result) {
    g_clear_pointer(&result->space, g_free);
    g_clear_pointer(&result->reason, g_free);
    g_clear_pointer(&result->diff, g_free);
}

static const char *find_shape(Job *job) {
    if (!one_lane_type(job->target, job->graph, job->imported.program.result, &job->t))
        return "lanes that move or differ";
    const RegisterClass *registers = target_class_of(job->target, job->t);
    if (!target_is_generic(job->target) &&
        !(registers && class_is_enabled(registers, job->machine.enabled)))
        return "a type for which these CPU features have no described instructions";
    return NULL;
}

static bool is_proved_in_place(const Job *job, TermId replacement) {
    const GArray *parameters = job->imported.parameters;
    TermId root = graph_inline(job->graph, job->graph, replacement, TYPE_T,
                               (const TermId *)(const void *)parameters->data, parameters->len);
    target_expand(job->target, EXPAND_SPELLING, job->graph, job->graph, job->t, &root, 1);
    target_expand(job->target, EXPAND_MEANING, job->graph, job->graph, job->t, &root, 1);
    TermId source[] = {job->imported.program.result, job->imported.program.defined};
    target_expand(job->target, EXPAND_SOURCE, job->graph, job->graph, job->t, source, 2);
    root = graph_cast(job->graph, OP_BITCAST, graph_type(job->graph, source[0]), root);
    const Claim claim = {.graph = job->graph,
                         .source = {source[0], source[1]},
                         .target = program_of(job->graph, root),
                         .undef = job->options->undef,
                         .deadline = deadline_in(job->options->seconds)};
    g_auto(Proof) proof = refine_prove(job->options->solver, &claim);
    return proof.verdict == VERDICT_PROVED;
}

static uint32_t machine_cost(const Job *job, Meter *meter, TermId root, Price *price) {
    *price = meter_request(meter, job->graph, root, job->t, job->imported.parameters->len);
    meter_settle(meter, NULL);
    return price->costs[0]->instructions;
}

static uint32_t written_length(const Job *job, TermId root) {
    g_autoptr(Module) module = module_new(job->target);
    const Type type = graph_type(job->graph, job->imported.body);
    export_function(
        module, "f",
        &(Export){job->target, job->graph, graph_cast(job->graph, OP_BITCAST, type, root), job->t},
        false);
    return function_instruction_count(module_function_named(module, "f"));
}

// On a machine the back end has the last word on each program found.
static TermId choose_answer(Job *job, const Graph *scalars, const GArray *found, Meter *meter,
                            Price before) {
    TermId best = NO_TERM;
    for (guint i = 0; i < found->len; i++) {
        const TermId root = one_lane_widen(scalars, g_array_index(found, Found, i).root, job->t,
                                           job->graph, graph_type(job->graph, job->imported.body));
        Price price = before;
        const uint32_t cost =
            meter ? machine_cost(job, meter, root, &price) : written_length(job, root);
        const bool may_tie = job->options->is_fresh && best == NO_TERM;
        if (cost < job->result.cost_after + may_tie && price_within(price, before) &&
            is_proved_in_place(job, root)) {
            best = root;
            job->result.cost_after = cost;
        }
    }
    return best;
}

static void conclude(Job *job, const SearchResult *search) {
    static const char *const REASONS[] = {
        [END_TIME] = "the time limit cut the search short",
        [END_MEMORY] = "the memory limit cut the search short",
        [END_INCONCLUSIVE] = "poison, undef or the solver left some candidates undecided",
    };
    SuperoptResult *result = &job->result;
    result->candidates = search->candidates;
    result->is_shortest = search->ruled_out >= result->cost_after;
    result->space =
        g_strdup_printf("programs of cost below %u, made of %s", result->cost_after, search->space);
    result->status = result->cost_after < result->cost_before ? STATUS_IMPROVED
                     : result->is_shortest                    ? STATUS_OPTIMAL
                                                              : STATUS_TIMEOUT;
    if (!result->is_shortest)
        result->reason =
            g_strdup(search->end == END_SETTLED ? "the back end made the programs found no cheaper"
                                                : REASONS[search->end]);
}

static const char *search_function(Job *job, TermId *answer) {
    const SuperoptOptions *options = job->options;
    g_autoptr(Graph) scalars = graph_new();
    const Program whole = job->imported.program;
    Program source = program_total(
        scalars, one_lane_copy(job->target, job->graph, whole.result, job->t, scalars));
    // Conditions for being defined that mix lanes are left out; that only asks more of an answer.
    const TermId defined = one_lane_copy(job->target, job->graph, whole.defined, job->t, scalars);
    if (defined != NO_TERM && !graph_has_op(scalars, defined, OP_UNDEF))
        source.defined = defined;
    const TermId body = one_lane_copy(job->target, job->graph, job->imported.body, job->t, scalars);

    SpaceSpec spec;
    ClassId class = 0;
    const SpaceOptions space = {.target = job->target,
                                .features = job->machine.enabled,
                                .register_type = job->t,
                                .t_bits = job->t.bits,
                                .ops = options->ops,
                                .derives_constants = false,
                                .simd = options->simd};
    const char *problem = space_spec_for(&spec, &class, scalars, body, &space);
    if (problem)
        return problem;

    g_autoptr(Meter) meter = target_is_generic(job->target)
                                 ? NULL
                                 : meter_new(&job->machine, WRITE_SPELLINGS, options->threads);
    Price before = {0};
    if (meter)
        job->result.cost_before = job->result.cost_after =
            machine_cost(job, meter, job->imported.body, &before);
    if (meter && !price_is_known(before))
        return "code on which the back end fails";
    MemoryBudget budget = {.available = memory_for_terms(options->memory)};
    const Search search = {.graph = scalars,
                           .source = source,
                           .spec = &spec,
                           .class = class,
                           .max_cost = job->result.cost_before -
                                       (job->result.cost_before > 0 && !options->is_fresh),
                           .wanted = meter                       ? WANTED_FOR_MACHINE
                                     : spec.reach & REACH_FLOATS ? WANTED_ON_FLOATS
                                                                 : 1,
                           .solves_constants = true,
                           .undef = options->undef,
                           .threads = options->threads,
                           .deadline = job->deadline,
                           .budget = &budget,
                           .solver = options->solver};
    g_auto(SearchResult) result = search_run(&search);
    const uint32_t failures = solver_memory_failures(options->solver);
    *answer = choose_answer(job, scalars, result.found, meter, before);
    if (solver_memory_failures(options->solver) > failures)
        result.end = END_MEMORY;
    conclude(job, &result);
    return NULL;
}

SuperoptResult superopt_function(Module *module, Function *function,
                                 const SuperoptOptions *options) {
    g_auto(Imported) imported = import_function(function, options->machine.target);
    Graph *graph = imported.graph;
    Job job = {.options = options,
               .target = options->machine.target,
               .graph = graph,
               .deadline = deadline_in(options->seconds)};
    job.machine = function_machine(function, &options->machine);
    g_autofree char *cautious = g_strconcat(job.machine.enabled, ",+" FEATURE_KEEPS_FLAGS, NULL);
    if (function_sees_saturation(function))
        job.machine.enabled = cautious;
    job.result.cost_before = job.result.cost_after = function_instruction_count(function);

    job.imported = imported;
    const char *problem = imported.unsupported ? imported.unsupported : find_shape(&job);
    TermId answer = NO_TERM;
    problem = problem ? problem : search_function(&job, &answer);
    if (problem) {
        job.result.status = STATUS_UNSUPPORTED;
        job.result.reason = g_strdup(problem);
    }
    job.result.was_replaced = answer != NO_TERM;
    if (answer != NO_TERM)
        export_body(module, function, &(Export){job.target, graph, answer, job.t});
    return job.result;
}

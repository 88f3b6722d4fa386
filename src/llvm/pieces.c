#include "llvm/pieces.h"

#include "base/parallel.h"
#include "llvm/codegen.h"
#include "llvm/internal.h"
#include "llvm/measure.h"

#include <string.h>

// Each piece costs a start of llc and a reading of the module. Several for each thread even out
// the times, which size foretells badly.
enum { PIECES_PER_THREAD = 4, MIN_PIECE_INSTRUCTIONS = 256 };

static void function_code_clear(gpointer data) {
    FunctionCode *code = data;
    function_cost_clear(&code->cost);
    g_clear_pointer(&code->listing, g_free);
    g_clear_pointer(&code->failure, g_free);
}

GArray *function_codes_new(const Module *module) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    GArray *codes = g_array_new(FALSE, TRUE, sizeof(FunctionCode));
    g_array_set_clear_func(codes, function_code_clear);
    return g_array_set_size(codes, functions->len);
}

// ---- Reading assembly

// The code and constants of the next function in `*assembly`, which moves past it.
static char *next_listing(const char **assembly, const GRegex *clutter) {
    const char *begin = strstr(*assembly, "-- Begin function ");
    const char *end = begin ? strstr(begin, "-- End function\n") : NULL;
    if (!end)
        return NULL;
    *assembly = end;
    begin = strchr(begin, '\n') + 1;
    return g_regex_replace_literal(clutter, begin, MAX(end - begin, 0), 0, "", 0, NULL);
}

// The back end may add functions of its own at the end.
static void read_codes(GArray *codes, const uint32_t *places, guint count, const Target *target,
                       GBytes *assembly) {
    g_autoptr(GRegex) clutter =
        g_regex_new("^[ \t]*(//|;|\\.(cfi_|globl|p2align|type|size|section|text|Lfunc_end)).*\n?|[ "
                    "\t]{2,}// .*",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    const char *rest = g_bytes_get_data(assembly, NULL);
    g_autoptr(GArray) costs = assembly_costs(target, rest);
    for (guint i = 0; i < MIN(count, costs->len); i++) {
        FunctionCode *code = &g_array_index(codes, FunctionCode, places[i]);
        code->cost = g_array_index(costs, FunctionCost, i);
        g_array_ref(code->cost.loops);
        code->listing = next_listing(&rest, clutter);
    }
}

void function_codes_read(GArray *codes, const Module *module, const Target *target,
                         GBytes *assembly) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < functions->len; i++)
        if (function_is_emitted(functions->pdata[i]))
            g_array_append_val(places, i);
    read_codes(codes, (const uint32_t *)(void *)places->data, places->len, target, assembly);
}

// ---- Running llc

typedef struct {
    CodeRequest *request;
    GBytes *bitcode; // of the request's module, for a thread to read into a context of its own
    guint first;     // among the request's places
    guint count;
    uint64_t size;
} Piece;

typedef struct {
    const Machine *machine;
    GArray *pieces;
} Work;

static void piece_clear(gpointer piece) {
    g_bytes_unref(((Piece *)piece)->bitcode);
}

// It goes to llc in the module's own form, on which the order of uses depends.
static GBytes *compile_places(const Piece *piece, const Machine *machine, const uint32_t *places,
                              guint count, GError **error) {
    g_autoptr(Module) module = module_from_bitcode(piece->bitcode);
    g_free(module->label);
    module->label = g_strdup(piece->request->module->label);
    module->was_text = piece->request->module->was_text;
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof *places);
    module_keep_bodies(module, g_array_append_vals(kept, places, count));
    return codegen_run(module, machine, OUTPUT_ASSEMBLY, error);
}

static void compile_range(const Piece *piece, const Machine *machine, guint first, guint count) {
    const CodeRequest *request = piece->request;
    const uint32_t *places = &g_array_index(request->places, uint32_t, first);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) assembly = compile_places(piece, machine, places, count, &error);
    if (assembly) {
        read_codes(request->codes, places, count, machine->target, assembly);
    } else if (count > 1 && request->locates_failures) {
        compile_range(piece, machine, first, count / 2);
        compile_range(piece, machine, first + count / 2, count - count / 2);
    } else {
        for (guint i = 0; i < count; i++)
            g_array_index(request->codes, FunctionCode, places[i]).failure =
                g_strdup(error->message);
    }
}

// A request that tries the whole has one piece, so no other thread is in its module.
static void compile_piece(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Work *work = context;
    const Piece *piece = &g_array_index(work->pieces, Piece, item);
    CodeRequest *request = piece->request;
    if (request->tries_whole) {
        g_autoptr(GError) error = NULL;
        request->whole = codegen_run(request->module, work->machine, OUTPUT_ASSEMBLY, &error);
    }
    if (request->whole)
        function_codes_read(request->codes, request->module, work->machine->target, request->whole);
    else
        compile_range(piece, work->machine, piece->first, piece->count);
}

static void cut(CodeRequest *request, uint32_t threads, GArray *pieces) {
    g_autoptr(GPtrArray) functions = module_functions(request->module);
    g_autoptr(GBytes) bitcode = module_bitcode(request->module);
    const guint count = request->places->len;
    g_autofree uint32_t *sizes = g_new(uint32_t, count);
    uint64_t total = 0;
    for (guint i = 0; i < count; i++)
        total += sizes[i] = function_instruction_count(
            functions->pdata[g_array_index(request->places, uint32_t, i)]);
    const uint64_t enough =
        request->tries_whole || threads == 1
            ? UINT64_MAX
            : MAX(total / ((uint64_t)threads * PIECES_PER_THREAD), MIN_PIECE_INSTRUCTIONS);
    for (guint first = 0, end = 0; first < count; first = end) {
        uint64_t size = 0;
        while (end < count && size < enough)
            size += sizes[end++];
        const Piece piece = {request, g_bytes_ref(bitcode), first, end - first,
                             request->tries_whole ? UINT64_MAX : size};
        g_array_append_val(pieces, piece);
    }
}

static gint largest_first(gconstpointer a, gconstpointer b) {
    const uint64_t first = ((const Piece *)a)->size;
    const uint64_t second = ((const Piece *)b)->size;
    return (first < second) - (first > second);
}

void compile_in_pieces(CodeRequest *requests, size_t count, const Machine *machine,
                       uint32_t threads) {
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_array_set_clear_func(pieces, piece_clear);
    for (size_t i = 0; i < count; i++)
        cut(&requests[i], MAX(threads, 1), pieces);
    g_array_sort(pieces, largest_first);
    parallel_for(threads, pieces->len, compile_piece, &(Work){machine, pieces});
}

// Runs each pipeline of bench/cases/halide on the image from standard input, at several widths, and
// writes the results, margins included, to standard output. Freestanding.
#include "halide.h"
#include "system.h"

#include <stdint.h>

// Halide's halide_dimension_t and halide_buffer_t. The pipelines read only the named fields.
typedef struct {
    int32_t min, extent, stride, unused;
} Dimension;

typedef struct {
    uint64_t unused_device;
    void *unused_interface;
    uint8_t *host;
    uint64_t unused_flags;
    uint32_t unused_type;
    int32_t unused_count;
    const Dimension *dimensions;
    void *unused_padding;
} Buffer;

typedef int Pipeline(void *const *arguments);

#define DECLARE(name) extern Pipeline name##_argv;
PIPELINES(DECLARE)

// For either size of vector: less than one, whole ones, and enough for the loops that are unrolled
// eight times, each with and without a rest.
static const int WIDTHS[IMAGE_WIDTHS] = {5, 128, 131, 8 * 128, 9 * 128 + 127, 19 * 128 + 37};

static _Alignas(128) uint8_t input[INPUT_SIZE];
static _Alignas(128) uint8_t output[OUTPUT_SIZE];

static void run_pipeline(Pipeline *pipeline, int width) {
    const Dimension from[] = {{-MARGIN_X, INPUT_STRIDE, 1}, {-MARGIN_Y, ROWS, INPUT_STRIDE}};
    const Dimension to[] = {{0, width, 1}, {0, IMAGE_HEIGHT, OUTPUT_STRIDE}};
    static Buffer source = {.host = input};
    static Buffer result = {.host = &output[MARGIN_Y * OUTPUT_STRIDE + MARGIN_X]};
    source.dimensions = from;
    result.dimensions = to;
    // Bounds that the image's edge values meet exactly.
    uint8_t low = width % 2 ? 1 : 0x7F;
    uint8_t high = width % 2 ? 0x80 : 0xFE;
    void *const plain[] = {&source, &result};
    void *const bounded[] = {&source, &low, &high, &result};
    for (int i = 0; i < OUTPUT_SIZE; i++)
        output[i] = UNTOUCHED;
    if (pipeline(pipeline == thresh_argv ? bounded : plain))
        system_call(SYS_EXIT, 1, 0, 0);
    system_call(SYS_WRITE, 1, output, sizeof output);
    source.dimensions = result.dimensions = 0;
}

// NOLINTBEGIN(misc-use-internal-linkage): the linker and the pipelines look for these.
void run(void) {
#define LIST(name) name##_argv,
    static Pipeline *const ALL[] = {PIPELINES(LIST) 0};
    system_call(SYS_READ, 0, input, sizeof input);
    for (Pipeline *const *pipeline = ALL; *pipeline; pipeline++)
        for (int i = 0; i < IMAGE_WIDTHS; i++)
            run_pipeline(*pipeline, WIDTHS[i]);
    system_call(SYS_EXIT, 0, 0, 0);
}

#ifdef __hexagon__
int qurt_hvx_lock(int mode) {
    (void)mode;
    return 0;
}

int qurt_hvx_unlock(void) {
    return 0;
}

// The rest of the runtime is for errors and for memory that no pipeline asks for.
#define UNREACHED(name)                                                                            \
    void name(void) {                                                                              \
        system_call(SYS_EXIT, 2, 0, 0);                                                            \
    }
UNREACHED(HAP_release_VTCM)
UNREACHED(HAP_request_VTCM)
UNREACHED(free)
UNREACHED(halide_error)
UNREACHED(halide_msan_annotate_memory_is_initialized)
UNREACHED(halide_string_to_string)
UNREACHED(malloc)
#endif
// NOLINTEND(misc-use-internal-linkage)

// Runs the two sides in step, and plays their caller and their callees. These see and change all
// that the source lets them reach. As any call might be the last, a difference at one counts even
// if the source is undefined later.
#include "support/interpreter.h"
#include "support/specimen.h"

enum { RUN_COUNT = 60, MAX_CALLS = 40 };
// What the caller has. A noalias parameter gets an object of its own.
enum { FIRST_ARRAY = 1, SECOND_ARRAY, OWN_ARRAY, SLOT, OUTER_COUNT };

// The tables are by the source's objects.
typedef struct {
    Random random;
    Run *source;
    Run *target;
    uint8_t partners[MAX_OBJECTS]; // a local gets one when it is first shown
    bool is_kept[MAX_OBJECTS];
    bool is_in_reach[MAX_OBJECTS]; // of the call at hand
} World;

static bool one_in(World *world, uint32_t count) {
    return random_below(&world->random, count) == 0;
}

static Datum any_number(World *world, uint32_t bits, bool may_be_poison) {
    static const int64_t EDGES[] = {-1, -2, INT8_MAX, INT32_MAX, INT32_MAX - 1, INT32_MIN};
    if (may_be_poison && one_in(world, 24))
        return POISON;
    const uint64_t value = one_in(world, 6) ? random_next(&world->random)
                           : one_in(world, 5)
                               ? (uint64_t)EDGES[random_below(&world->random, G_N_ELEMENTS(EDGES))]
                               : random_below(&world->random, 6);
    return (Datum){.bits = low_bits(value, bits)};
}

// Mostly near the start, where others point too.
static Datum pointer_into(World *world, uint8_t object) {
    const uint32_t offset = one_in(world, 2) ? 0 : random_below(&world->random, 4);
    return (Datum){one_in(world, 16) ? world->source->objects[object].size - offset : offset,
                   object, false};
}

static Datum any_pointer(World *world) {
    for (;;) {
        const uint8_t object = (uint8_t)random_below(&world->random, world->source->object_count);
        if (world->is_kept[object] && object != SLOT)
            return pointer_into(world, object);
    }
}

static Datum for_target(const World *world, Datum datum) {
    datum.object = world->partners[datum.object];
    return datum;
}

static void put(const World *world, uint8_t object, uint64_t offset, uint64_t size, Datum datum) {
    bytes_put(world->source->objects[object].bytes + offset, size, datum);
    bytes_put(world->target->objects[world->partners[object]].bytes + offset, size,
              for_target(world, datum));
}

static void scribble_on(World *world, uint8_t object, uint32_t rarity) {
    const uint64_t size = world->source->objects[object].size;
    if (size == POINTER_SIZE) {
        put(world, object, 0, size, any_pointer(world));
        return;
    }
    for (uint64_t i = 0; i < size; i++)
        if (one_in(world, rarity))
            put(world, object, i, 1, any_number(world, CHAR_BIT, one_in(world, 4)));
}

// ---- What is seen

static bool take_as_partners(World *world, uint8_t source, uint8_t target) {
    if (source == 0 || world->partners[source])
        return world->partners[source] == target;
    const Allocation *local = &world->target->objects[target];
    if (!local->is_local || local->size < world->source->objects[source].size ||
        memchr(world->partners, target, MAX_OBJECTS))
        return false;
    world->partners[source] = target;
    return true;
}

static bool refines(World *world, Datum source, Datum target, bool keeps) {
    if (source.is_poison)
        return true;
    if (source.object) {
        world->is_in_reach[source.object] = true;
        world->is_kept[source.object] |= keeps;
    }
    return !target.is_poison && source.bits == target.bits &&
           take_as_partners(world, source.object, target.object);
}

// A local is gone after a return, and may be so in a tail call.
static bool is_there(const Run *run, uint8_t object) {
    return !run->objects[object].is_dead &&
           !(run->objects[object].is_local &&
             (run->state == RUN_RETURNS || LLVMIsTailCall(run->at)));
}

static bool object_refines(World *world, uint8_t object) {
    const Allocation *source = &world->source->objects[object];
    const Allocation *target = &world->target->objects[world->partners[object]];
    for (uint64_t i = 0; i < source->size; i++)
        if (!refines(world, source->bytes[i].datum, target->bytes[i].datum, true) ||
            (!source->bytes[i].datum.is_poison && source->bytes[i].part != target->bytes[i].part))
            return false;
    return is_there(world->target, world->partners[object]);
}

// One object may bring an earlier one within reach, so the search starts again after each.
static bool memory_refines(World *world) {
    bool is_seen[MAX_OBJECTS] = {false};
    for (uint8_t object = 1; object < world->source->object_count; object++) {
        if (is_seen[object] || !world->is_in_reach[object] || !is_there(world->source, object))
            continue;
        if (!object_refines(world, object))
            return false;
        is_seen[object] = true;
        object = 0;
    }
    return true;
}

static bool event_refines(World *world) {
    Run *source = world->source;
    Run *target = world->target;
    const bool returns = source->state == RUN_RETURNS;
    if (source->state != target->state ||
        (!returns && LLVMGetCalledValue(source->at) != LLVMGetCalledValue(target->at)))
        return false;
    memcpy(world->is_in_reach, world->is_kept, sizeof world->is_kept);
    world->is_in_reach[OWN_ARRAY] |= returns;
    if (!returns && LLVMGetNumArgOperands(source->at) == 0)
        return memory_refines(world);
    const bool borrows =
        !returns && LLVMGetAttributeCountAtIndex(LLVMGetCalledValue(source->at), 1);
    return refines(world, run_operand(source, 0), run_operand(target, 0), !borrows) &&
           memory_refines(world);
}

// ---- What is done

static void play_callee(World *world) {
    LLVMValueRef call = world->source->at;
    for (uint8_t object = 1; object < world->source->object_count; object++)
        if (world->is_in_reach[object] && is_there(world->source, object) && one_in(world, 2))
            scribble_on(world, object, 2);
    const uint32_t bits = width_of(call);
    const Datum result = bits == 0   ? any_pointer(world)
                         : bits == 1 ? (Datum){.bits = !one_in(world, 3)}
                                     : any_number(world, bits, true);
    run_return_from_call(world->source, result);
    run_return_from_call(world->target, for_target(world, result));
}

static bool has_attribute(LLVMValueRef function, unsigned parameter, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, parameter + 1,
                                       LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static Datum any_argument(World *world, LLVMValueRef function, unsigned parameter) {
    if (parameter == PARAMETER_SLOT)
        return (Datum){.object = SLOT};
    if (parameter == PARAMETER_X || parameter == PARAMETER_N)
        return any_number(world, 32, !has_attribute(function, parameter, "noundef"));
    return has_attribute(function, parameter, "noalias") ? pointer_into(world, OWN_ARRAY)
                                                         : any_pointer(world);
}

static void play_caller(World *world, LLVMValueRef source, LLVMValueRef target) {
    world->source->object_count = world->target->object_count = OUTER_COUNT;
    for (uint8_t object = FIRST_ARRAY; object < OUTER_COUNT; object++) {
        world->partners[object] = object;
        world->is_kept[object] = object != OWN_ARRAY;
        world->source->objects[object].size = world->target->objects[object].size =
            object == SLOT ? POINTER_SIZE : MAX_OBJECT_SIZE;
        scribble_on(world, object, 1);
    }
    for (unsigned i = 0; i < PARAMETER_COUNT; i++) {
        const Datum argument = any_argument(world, source, i);
        run_define(world->source, LLVMGetParam(source, i), argument);
        run_define(world->target, LLVMGetParam(target, i), argument);
    }
}

static bool run_differs(LLVMValueRef source, LLVMValueRef target, uint64_t seed) {
    g_autoptr(Run) before = run_new(source, true, seed);
    g_autoptr(Run) after = run_new(target, false, ~seed);
    World world = {.random = {seed}, .source = before, .target = after};
    play_caller(&world, source, target);
    for (uint32_t calls = 0; calls < MAX_CALLS; calls++) {
        run_on(before);
        if (before->state >= RUN_IS_UNDEFINED)
            return false;
        run_on(after);
        if (after->state == RUN_IS_UNCLEAR)
            return false;
        if (!event_refines(&world))
            return true;
        if (before->state == RUN_RETURNS)
            return false;
        play_callee(&world);
    }
    return false;
}

bool specimen_differs(LLVMModuleRef module) {
    for (uint64_t seed = 0; seed < RUN_COUNT; seed++)
        if (run_differs(LLVMGetNamedFunction(module, "src"), LLVMGetNamedFunction(module, "tgt"),
                        seed))
            return true;
    return false;
}

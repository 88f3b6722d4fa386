// A specimen is written as statements on variables in memory, of which mem2reg mostly makes phis.
#include "support/specimen.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>

enum { MAX_NESTING = 2, LEAST_STATEMENTS = 4, MOST_STATEMENTS = 9 };

static const char PRELUDE[] = "target datalayout = \"e-n32:64\"\n"
                              "declare void @show(i32)\n"
                              "declare i1 @more()\n"
                              "declare i32 @keep(ptr)\n"
                              "declare i32 @borrow(ptr captures(none))\n"
                              "declare ptr @give()\n"
                              "declare i32 @peek(ptr captures(none)) memory(argmem: read) #0\n"
                              "declare i32 @bump(ptr captures(none)) memory(argmem: readwrite) #0\n"
                              "attributes #0 = { nounwind willreturn }\n"
                              "!0 = !{!\"root\"}\n"
                              "!1 = !{!\"short\", !0, i64 0}\n"
                              "!2 = !{!\"int\", !0, i64 0}\n"
                              "!16 = !{!1, !1, i64 0}\n"
                              "!32 = !{!2, !2, i64 0}\n";

// %a and %b are locals, %cell holds a pointer, and the rest are variables.
static const char ENTRY[] =
    "%a = alloca [32 x i8]\n%b = alloca [32 x i8]\n%cell = alloca [1 x ptr]\n"
    "%u = alloca i32\n%v = alloca i32\n%r = alloca ptr\n"
    "%i0 = alloca i32\n%i1 = alloca i32\n"
    "store i32 %x, ptr %u\nstore i32 1, ptr %v\nstore ptr %p, ptr %r\n";

typedef struct {
    Random *random;
    GString *text;
    GStringChunk *names;
    uint32_t name_count;
    uint32_t statements_left;
    uint32_t depth;
    uint32_t loops[MAX_NESTING]; // the numbers in the labels of those around
    bool has_tags;
    bool has_locals;
    bool has_calls;
    bool is_in_scope; // of %b
} Writer;

#define ONE_OF(writer, ...)                                                                        \
    (const char *const[]){__VA_ARGS__}[random_below(                                               \
        (writer)->random, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))]

static bool one_in(const Writer *writer, uint32_t count) {
    return random_below(writer->random, count) == 0;
}

static void G_GNUC_PRINTF(2, 3) put(const Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(writer->text, format, arguments);
    va_end(arguments);
    g_string_append_c(writer->text, '\n');
}

// Puts an instruction, and gives its name.
static const char *G_GNUC_PRINTF(2, 3) value(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *instruction = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = g_strdup_printf("%%t%u", writer->name_count++);
    put(writer, "%s = %s", name, instruction);
    return g_string_chunk_insert(writer->names, name);
}

// ---- Expressions
//
// No call has two arguments that draw numbers, as C leaves their order open.

static const char *number(Writer *writer, uint32_t depth);

static const char *variable(Writer *writer) {
    if (writer->depth > 0 && one_in(writer, 3))
        return value(writer, "load i32, ptr %%i%u", random_below(writer->random, writer->depth));
    return one_in(writer, 4) ? ONE_OF(writer, "%x", "%n")
                             : value(writer, "load i32, ptr %s", ONE_OF(writer, "%u", "%v"));
}

static const char *constant(const Writer *writer) {
    return ONE_OF(writer, "0", "1", "1", "2", "3", "4", "7", "-1");
}

static const char *condition(Writer *writer) {
    const char *left = number(writer, 1);
    const char *right = one_in(writer, 2) ? constant(writer) : variable(writer);
    return value(writer, "icmp %s i32 %s, %s", ONE_OF(writer, "eq", "ne", "slt", "sge", "ult"),
                 left, right);
}

static const char *base(Writer *writer) {
    if (writer->has_locals && one_in(writer, 2))
        return writer->is_in_scope && !one_in(writer, 3) ? "%b" : "%a";
    return one_in(writer, 3) ? value(writer, "load ptr, ptr %%r") : ONE_OF(writer, "%p", "%q");
}

static const char *pointer(Writer *writer) {
    const char *start = base(writer);
    if (one_in(writer, 10)) {
        const char *choice = condition(writer);
        return value(writer, "select i1 %s, ptr %s, ptr %s", choice, start, base(writer));
    }
    if (one_in(writer, 2))
        return start;
    const char *index = writer->depth > 0 && !one_in(writer, 3)
                            ? value(writer, "sext i32 %s to i64",
                                    value(writer, "load i32, ptr %%i%u", writer->depth - 1))
                            : ONE_OF(writer, "1", "2", "4");
    return value(writer, "getelementptr %s, ptr %s, i64 %s",
                 ONE_OF(writer, "i8", "inbounds i8", "inbounds i16"), start, index);
}

static const char *tag_for(const Writer *writer, uint32_t bits) {
    return !writer->has_tags || bits == 8 ? "" : bits == 16 ? ", !tbaa !16" : ", !tbaa !32";
}

static uint32_t access_width(const Writer *writer) {
    return writer->has_tags || one_in(writer, 3) ? 8U << random_below(writer->random, 3) : 8;
}

static const char *load(Writer *writer) {
    if (writer->has_calls && one_in(writer, 4))
        return value(writer, "call i32 @peek(ptr %s)", pointer(writer));
    const uint32_t bits = access_width(writer);
    const char *loaded =
        value(writer, "load i%u, ptr %s, align 1%s", bits, pointer(writer), tag_for(writer, bits));
    return bits == 32
               ? loaded
               : value(writer, "%s i%u %s to i32", ONE_OF(writer, "zext", "sext"), bits, loaded);
}

static const char *number(Writer *writer, uint32_t depth) {
    if (depth == 0 || one_in(writer, 3))
        return one_in(writer, 4) ? load(writer) : variable(writer);
    const char *left = number(writer, depth - 1);
    switch (random_below(writer->random, 12)) {
    case 0:
        return value(writer, "freeze i32 %s", left);
    case 1: {
        const char *choice = condition(writer);
        return value(writer, "select i1 %s, i32 %s, i32 %s", choice, left, variable(writer));
    }
    case 2:
    case 3: {
        const char *amount = ONE_OF(writer, "1", "2", "4");
        return value(writer, "%s i32 %s, %s",
                     ONE_OF(writer, "mul", "mul nsw", "shl", "lshr", "ashr", "udiv", "urem"), left,
                     amount);
    }
    default: {
        const char *right = one_in(writer, 2) ? constant(writer) : number(writer, depth - 1);
        return value(writer, "%s i32 %s, %s",
                     ONE_OF(writer, "add", "add nsw", "sub", "sub nsw", "and", "or", "xor"), left,
                     right);
    }
    }
}

// ---- Statements

static void write_statements(Writer *writer, uint32_t most);

static void write_assignment(Writer *writer) {
    const char *result = number(writer, 2);
    put(writer, "store i32 %s, ptr %s", result, ONE_OF(writer, "%u", "%v"));
}

static void write_store(Writer *writer) {
    const uint32_t bits = access_width(writer);
    const char *stored = one_in(writer, 4) ? constant(writer) : number(writer, 1);
    if (bits < 32)
        stored = value(writer, "trunc i32 %s to i%u", stored, bits);
    put(writer, "store i%u %s, ptr %s, align 1%s", bits, stored, pointer(writer),
        tag_for(writer, bits));
}

static void write_pointer_move(Writer *writer) {
    const char *home = writer->has_locals && one_in(writer, 2) ? "%cell" : "%slot";
    switch (random_below(writer->random, 6)) {
    case 0:
        put(writer, "store ptr %s, ptr %s, align 1", pointer(writer), home);
        return;
    case 1:
        put(writer, "store ptr %s, ptr %%r", value(writer, "load ptr, ptr %s, align 1", home));
        return;
    case 2:
        put(writer, "store ptr %s, ptr %%r",
            writer->has_calls ? value(writer, "call ptr @give()") : "%q");
        return;
    case 3:
        put(writer, "store ptr %s, ptr %%r", pointer(writer));
        return;
    default:
        put(writer, "store ptr %s, ptr %%r",
            value(writer, "getelementptr inbounds i8, ptr %s, i64 1",
                  value(writer, "load ptr, ptr %%r")));
    }
}

static void write_block_move(Writer *writer) {
    const char *length =
        one_in(writer, 4)
            ? ONE_OF(writer, "2", "3", "6")
            : value(writer, "zext i32 %s to i64", value(writer, "and i32 %s, 7", variable(writer)));
    const char *to = pointer(writer);
    if (one_in(writer, 2)) {
        put(writer, "call void @llvm.memset.p0.i64(ptr %s, i8 %s, i64 %s, i1 false)", to,
            constant(writer), length);
        return;
    }
    const char *from = pointer(writer);
    put(writer, "call void @llvm.%s.p0.p0.i64(ptr %s, ptr %s, i64 %s, i1 false)",
        ONE_OF(writer, "memcpy", "memmove"), to, from, length);
}

static void write_call(Writer *writer) {
    if (!writer->has_calls) {
        write_store(writer);
    } else if (one_in(writer, 2)) {
        put(writer, "call void @show(i32 %s)", number(writer, 1));
    } else {
        const char *argument = pointer(writer);
        put(writer, "store i32 %s, ptr %%v",
            value(writer, "call i32 %s(ptr %s)",
                  ONE_OF(writer, "@keep", "@keep", "@borrow", "@bump"), argument));
    }
}

static void write_if(Writer *writer) {
    const uint32_t label = writer->name_count++;
    put(writer, "br i1 %s, label %%then%u, label %%else%u", condition(writer), label, label);
    put(writer, "then%u:", label);
    write_statements(writer, 2);
    put(writer, "br label %%join%u\nelse%u:", label, label);
    if (one_in(writer, 3))
        write_statements(writer, 1);
    put(writer, "br label %%join%u\njoin%u:", label, label);
}

static void step_counter(Writer *writer, uint32_t depth) {
    const char *count = value(writer, "load i32, ptr %%i%u", depth);
    put(writer, "store i32 %s, ptr %%i%u", value(writer, "add nsw i32 %s, 1", count), depth);
}

// A break or a continue of any loop around: another exit, or another latch.
static void write_jump(Writer *writer) {
    if (writer->depth == 0) {
        write_if(writer);
        return;
    }
    const uint32_t label = writer->name_count++;
    const uint32_t depth = random_below(writer->random, writer->depth);
    const bool goes_round = one_in(writer, 2);
    put(writer, "br i1 %s, label %%jump%u, label %%stay%u", condition(writer), label, label);
    put(writer, "jump%u:", label);
    if (goes_round)
        step_counter(writer, depth);
    put(writer, "br label %%%s%u\nstay%u:", goes_round ? "head" : "exit", writer->loops[depth],
        label);
}

static void write_exit_test(Writer *writer, uint32_t label) {
    const char *count = value(writer, "load i32, ptr %%i%u", writer->depth - 1);
    const char *goes_on =
        writer->has_calls && one_in(writer, 4)
            ? value(writer, "call i1 @more()")
            : value(writer, "icmp slt i32 %s, %s", count, ONE_OF(writer, "%n", "%n", "%n", "3"));
    put(writer, "br i1 %s, label %%on%u, label %%exit%u\non%u:", goes_on, label, label, label);
}

static void write_loop(Writer *writer) {
    if (writer->depth == MAX_NESTING) {
        write_jump(writer);
        return;
    }
    const uint32_t label = writer->name_count++;
    const bool tests_first = one_in(writer, 2);
    put(writer, "store i32 0, ptr %%i%u\nbr label %%head%u\nhead%u:", writer->depth, label, label);
    writer->loops[writer->depth++] = label;
    if (tests_first)
        write_exit_test(writer, label);
    write_statements(writer, 4);
    step_counter(writer, writer->depth - 1);
    if (!tests_first)
        write_exit_test(writer, label);
    writer->depth--;
    put(writer, "br label %%head%u\nexit%u:", label, label);
}

static void fill_local(Writer *writer, const char *local) {
    if (!one_in(writer, 8))
        put(writer, "call void @llvm.memset.p0.i64(ptr %s, i8 %s, i64 16, i1 false)", local,
            constant(writer));
}

static void write_scope(Writer *writer) {
    if (!writer->has_locals || writer->is_in_scope) {
        write_assignment(writer);
        return;
    }
    put(writer, "call void @llvm.lifetime.start.p0(ptr %%b)");
    fill_local(writer, "%b");
    writer->is_in_scope = true;
    write_statements(writer, 3);
    writer->is_in_scope = false;
    put(writer, "call void @llvm.lifetime.end.p0(ptr %%b)");
}

static void write_statements(Writer *writer, uint32_t most) {
    static void (*const KINDS[])(Writer *) = {
        write_assignment, write_assignment,   write_assignment,   write_store,      write_store,
        write_store,      write_pointer_move, write_pointer_move, write_block_move, write_call,
        write_call,       write_if,           write_jump,         write_loop,       write_loop,
        write_scope,      write_scope};
    for (uint32_t count = 1 + random_below(writer->random, most);
         count > 0 && writer->statements_left > 0; count--) {
        writer->statements_left--;
        KINDS[random_below(writer->random, G_N_ELEMENTS(KINDS))](writer);
    }
}

static void write_function(Writer *writer) {
    const char *noalias = one_in(writer, 4) ? "noalias" : "";
    const char *noundef = ONE_OF(writer, "noundef", "");
    put(writer, "(ptr %s %%p, ptr %%q, ptr %%slot, i32 %s %%x, i32 %s %%n) {\nentry:\n%s", noalias,
        noundef, noundef, ENTRY);
    if (writer->has_locals) {
        fill_local(writer, "%a");
        put(writer, "store ptr %%q, ptr %%cell, align 1");
    }
    write_statements(writer, 1);
    if (!one_in(writer, 8))
        write_loop(writer);
    write_statements(writer, 2);
    const char *last = value(writer, "load i32, ptr %%u");
    if (writer->has_locals && one_in(writer, 2))
        last = value(writer, "add i32 %s, %s", last, value(writer, "load i32, ptr %%a, align 1"));
    const char *sum = value(writer, "load i32, ptr %%v");
    put(writer, "ret i32 %s\n}", value(writer, "xor i32 %s, %s", last, sum));
}

void specimen_optimize(LLVMValueRef function, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    cr_assert_null(LLVMRunPassesOnFunction(function, passes, NULL, options), "%s", passes);
    LLVMDisposePassBuilderOptions(options);
}

LLVMModuleRef specimen_new(LLVMContextRef context, Random *random) {
    g_autoptr(GString) function = g_string_new(NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    Writer writer = {.random = random, .text = function, .names = names};
    writer.statements_left =
        LEAST_STATEMENTS + random_below(random, MOST_STATEMENTS - LEAST_STATEMENTS + 1);
    writer.has_tags = one_in(&writer, 5);
    writer.has_locals = !one_in(&writer, 3);
    writer.has_calls = !one_in(&writer, 3);
    write_function(&writer);
    g_autofree char *text = g_strconcat(PRELUDE, "define i32 @src", function->str,
                                        "define i32 @tgt", function->str, NULL);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true);
    LLVMModuleRef module = NULL;
    char *error = NULL;
    cr_assert_not(LLVMParseIRInContext2(context, buffer, &module, &error), "%s", error);
    LLVMDisposeMemoryBuffer(buffer);
    // These add no attribute, which the interpreter would have to hold a source to.
    const char *shape = ONE_OF(&writer, "adce", "mem2reg,adce", "mem2reg,adce,simplifycfg",
                               "mem2reg,adce,loop(loop-rotate),simplifycfg");
    specimen_optimize(LLVMGetNamedFunction(module, "src"), shape);
    specimen_optimize(LLVMGetNamedFunction(module, "tgt"), shape);
    return module;
}

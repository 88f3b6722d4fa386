#include "llvm/import/library.h"

#include "ir/value.h"
#include "llvm/import/contents.h"

#include <string.h>

enum { MAX_COMPARED_BYTES = 32 };

typedef struct {
    const CallSite *call;
    Importer *importer;
    Type type; // of the result
    Op op;
} Application;

static Value argument_at(const Application *application, unsigned position) {
    return (Value){application->importer->graph, application->call->arguments[position].at[0]};
}

static bool is_constant_at(const Application *application, unsigned position, uint64_t *number) {
    return constant_splat(LLVMGetOperand(application->call->holders.call, position), number);
}

// Each meaning reads each operand once, and gives NO_TERM for a call that it does not cover.

static TermId operation(const Application *application) {
    Term term = {
        .op = application->op, .type = application->type, .arity = OPS[application->op].arity};
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = argument_at(application, i).id;
    // abs may not be given the least integer.
    term.flags = term.op == OP_ABS ? OPS[OP_ABS].flags : 0;
    return add_operation(application->importer, application->call->holders.call, term);
}

// cttz gives the width for 0.
static TermId first_set(const Application *application) {
    const Value zeros = value_unary(OP_CTTZ, argument_at(application, 0));
    const Value place =
        value_apply(OP_UREM, 0, plus(zeros, like(zeros, 1)), like(zeros, width_of(zeros) + 1));
    return resize(place, application->type.bits).id;
}

static TermId is_digit(const Application *application) {
    const Value character = argument_at(application, 0);
    return resize(below(minus(character, like(character, '0')), like(character, 10)),
                  application->type.bits)
        .id;
}

static TermId is_ascii(const Application *application) {
    const Value character = argument_at(application, 0);
    return resize(below(character, like(character, 0x80)), application->type.bits).id;
}

static TermId to_ascii(const Application *application) {
    const Value character = argument_at(application, 0);
    return bit_and(character, like(character, 0x7F)).id;
}

static TermId nothing_transferred(const Application *application) {
    uint64_t size = 1;
    uint64_t count = 1;
    return (is_constant_at(application, 1, &size) && size == 0) ||
                   (is_constant_at(application, 2, &count) && count == 0)
               ? graph_const(application->importer->graph, application->type, 0)
               : NO_TERM;
}

static TermId load_bytes(const CallSite *call, unsigned position, uint32_t size) {
    const Request request = request_at(call->importer, call->holders.call, position, size);
    return is_refused(call->importer)
               ? all_of(call->importer, size, false)
               : load_value(call->importer, &request, type_vector(size, CHAR_BIT));
}

// With the first byte as the highest.
static Value number_at(const Application *application, unsigned position, uint32_t size) {
    Graph *graph = application->importer->graph;
    const TermId bytes = load_bytes(application->call, position, size);
    TermId reversed = graph_leaf(graph, OP_POISON, type_vector(size, CHAR_BIT), 0);
    for (uint32_t i = 0; i < size && !is_refused(application->importer); i++)
        reversed =
            graph_pick(graph, reversed, bytes, (Pick){(uint16_t)i, (uint16_t)(size - 1 - i), 0});
    return (Value){graph, graph_unary(graph, OP_BITCAST, type_int(size * CHAR_BIT), reversed)};
}

static void suppose_settled(Importer *importer, Value order) {
    const TermId anchor = anchored(importer, order.id);
    suppose(importer,
            anchor == NO_TERM ? truth(importer, false)
                              : equal((Value){order.graph, anchor}, order).id,
            "the two differ only if bytes that are compared are undef or poison");
}

// Whether nothing but the sign of the result matters or, `for_zero`, nothing but whether it is 0.
static bool is_only_tested(LLVMValueRef call, bool for_zero) {
    for (LLVMUseRef use = LLVMGetFirstUse(call); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef test = LLVMIsAICmpInst(LLVMGetUser(use));
        if (!test || !LLVMIsNull(LLVMGetOperand(test, 1)) ||
            (for_zero && LLVMGetICmpPredicate(test) > LLVMIntNE))
            return false;
    }
    return true;
}

// All the bytes may be read. Only the sign of the result is laid down or, of bcmp's, whether it is
// 0.
static TermId compare_bytes(const Application *application) {
    Importer *importer = application->importer;
    Graph *graph = importer->graph;
    uint64_t size = 0;
    const bool is_fixed = is_constant_at(application, 2, &size);
    if (is_fixed ? size == 0
                 : argument_at(application, 0).id == argument_at(application, 1).id &&
                       importer->side == SIDE_SOURCE && callee_has_moved(application->call->callee))
        return graph_const(graph, application->type, 0);
    if (!is_fixed || size > MAX_COMPARED_BYTES)
        return NO_TERM;
    const Value first = number_at(application, 0, (uint32_t)size);
    const Term order = {.op = OP_UCMP,
                        .type = application->type,
                        .arity = 2,
                        .operands = {first.id, number_at(application, 1, (uint32_t)size).id}};
    const Value sign = {graph, graph_add(graph, order)};
    suppose_settled(importer, sign);
    if (is_only_tested(application->call->holders.call, application->op == OP_NE))
        return sign.id;
    const Term choice = {.op = OP_FREEZE,
                         .type = application->type,
                         .arity = 1,
                         .operands = {graph_leaf(graph, OP_POISON, application->type, 0)}};
    const Value any = {graph, add_term(importer, choice)};
    TermId results = graph_const(graph, type_vector(3, application->type.bits), 0);
    for (int each = -1; each <= 1; each += 2) {
        const Value fits = application->op == OP_NE ? unequal(any, like(any, 0))
                           : each < 0               ? is_negative(any)
                                                    : less(like(any, 0), any);
        results =
            graph_insert(graph, results, pick(fits, any, like(any, each)).id, (uint32_t)(each + 1));
    }
    return graph_lookup(graph, results, plus(sign, like(sign, 1)).id);
}

static TermId constant_length(const Application *application) {
    uint64_t length = 0;
    return constant_string_length(application->importer, argument_at(application, 0).id, &length)
               ? graph_const(application->importer->graph, application->type, length)
               : NO_TERM;
}

static const struct {
    const char *names; // each between spaces
    TermId (*meaning)(const Application *application);
    Op op;
} FUNCTIONS[] = {
    {" abs labs llabs ", operation, OP_ABS},
    {" ffs ffsl ffsll ", first_set, OP_NONE},
    {" isdigit ", is_digit, OP_NONE},
    {" isascii ", is_ascii, OP_NONE},
    {" toascii ", to_ascii, OP_NONE},
    {" fabs fabsf ", operation, OP_FABS},
    {" copysign copysignf ", operation, OP_COPYSIGN},
    {" floor floorf ", operation, OP_FLOOR},
    {" ceil ceilf ", operation, OP_CEIL},
    {" trunc truncf ", operation, OP_FTRUNC},
    {" round roundf ", operation, OP_ROUND},
    {" rint rintf ", operation, OP_RINT},
    {" nearbyint nearbyintf ", operation, OP_NEARBYINT},
    {" fread fwrite ", nothing_transferred, OP_NONE},
    {" memcmp ", compare_bytes, OP_UCMP},
    {" bcmp ", compare_bytes, OP_NE},
    {" strlen ", constant_length, OP_NONE},
};

// Whether an attribute rules out what these functions do.
static bool promises_more(const CallSite *call) {
    const Holders known = {.library = call->holders.library};
    const Conduct usual = conduct_of(call->importer, &known, call->holders.call);
    const Conduct own = conduct_of(call->importer, &call->holders, call->holders.call);
    return own.returned || !(own.deeds & DEED_RETURNS) ||
           usual.uses[0] & ~own.uses[0] & USE_READS || usual.uses[1] & ~own.uses[1] & USE_READS;
}

// LLVM has checked the prototype.
static bool is_builtin(const CallSite *call) {
    return call->holders.library && is_pair_of_ir(call->importer) &&
           !call_is_marked(call, "nobuiltin") &&
           !opts_out_of(call->importer->function, call->holders.callee) && !promises_more(call);
}

static bool is_among(const CallSite *call, const char *names) {
    g_autofree char *name = g_strconcat(" ", function_name(call->holders.callee), " ", NULL);
    return strstr(names, name) != NULL;
}

bool import_library_call(const CallSite *call, Fields *result) {
    Importer *importer = call->importer;
    if (!is_builtin(call))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        if (!is_among(call, FUNCTIONS[i].names))
            continue;
        const Type type = import_type(importer, LLVMTypeOf(call->holders.call));
        *result =
            one_field(FUNCTIONS[i].meaning(&(Application){call, importer, type, FUNCTIONS[i].op}));
        return result->at[0] != NO_TERM;
    }
    return false;
}

// Each accesses a byte at so many of its first arguments, unless its count is 0.
static const struct {
    const char *names;
    unsigned pointers;
    unsigned count; // the index of that argument, or 0
    bool takes_all; // whether it may access as many bytes as that says
} ACCESSES[] = {
    {" strlen strchr strrchr puts printf ", 1, 0, false},
    {" strcmp strcpy stpcpy strcat strstr sprintf ", 2, 0, false},
    {" strncmp strncpy stpncpy strncat ", 2, 3, false},
    {" strnlen snprintf ", 1, 2, false},
    {" memchr ", 1, 3, false},
    {" memcmp bcmp ", 2, 3, true},
};

void require_library_accesses(const CallSite *call) {
    Importer *importer = call->importer;
    const Place before = importer->place;
    for (size_t i = 0; i < G_N_ELEMENTS(ACCESSES) && importer->side == SIDE_SOURCE; i++) {
        const unsigned index = ACCESSES[i].count;
        if (!call->holders.library || !is_among(call, ACCESSES[i].names) || !is_builtin(call))
            continue;
        const Value count = {importer->graph,
                             index ? anchored(importer, call->arguments[index - 1].at[0])
                                   : before.is_reached};
        uint64_t size = 1;
        if (count.id == NO_TERM)
            continue;
        if (!ACCESSES[i].takes_all ||
            !constant_splat(LLVMGetOperand(call->holders.call, index - 1), &size))
            size = 1;
        if (index)
            importer->place.is_reached =
                when(importer, or_zero(importer, bit_not(is_zero(count)).id), before.is_reached,
                     truth(importer, false));
        for (unsigned k = 0; k < ACCESSES[i].pointers && size > 0; k++)
            if (anchored(importer, call->arguments[k].at[0]) != NO_TERM)
                require_readable(importer, require_settled(importer, call->arguments[k].at[0]),
                                 size, false);
    }
    importer->place = before;
}

// A string is empty just if its first byte is 0.
Fields refine_library_result(const CallSite *call, Fields result) {
    if (!is_builtin(call) || !g_str_equal(function_name(call->holders.callee), "strlen") ||
        !callee_has_moved(call->callee) ||
        anchored(call->importer, call->arguments[0].at[0]) == NO_TERM)
        return result;
    Graph *graph = call->importer->graph;
    const Value first = {graph, graph_extract(graph, load_bytes(call, 0, 1), 0)};
    const Value length = {graph, result.at[0]};
    return one_field(
        pick(is_zero(first), like(length, 0), value_apply(OP_UMAX, 0, length, like(length, 1))).id);
}

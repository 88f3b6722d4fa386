// Aggregates, parts of bytes, byte orders, vectors of pointers, and pointers made of numbers.
#include "support/support.h"

#define PROVED(...) {VERDICT_PROVED, __VA_ARGS__}
#define REFUTED(...) {VERDICT_REFUTED, __VA_ARGS__}
#define UNKNOWN(...) {VERDICT_UNKNOWN, __VA_ARGS__}
#define STEP(name, offset) name " = getelementptr i8, ptr %p, i64 " offset ";"
#define GIVES(type, value) "%r = bitcast " type " " value " to " type

#define NESTED "{i8, [2 x {i16, {}}]}"
#define LOAD_FIELD "%v = load " NESTED ", ptr %p; %r = extractvalue " NESTED " %v, 1, 1, 0"
#define LOAD_AT(offset) STEP("%q", offset) "%r = load i16, ptr %q"
#define PAIR "{i8, i16}"
#define STORE_PAIR                                                                                 \
    "%v = insertvalue " PAIR " {i8 1, i16 poison}, i16 %x, 1; store " PAIR " %v, ptr %p"
#define STORE_FIELDS "store i8 1, ptr %p;" STEP("%q", "2") "store i16 %x, ptr %q;"

static const Fold AGGREGATES[] = {
    PROVED("i16 (ptr %p)", LOAD_FIELD, LOAD_AT("4")),
    REFUTED("i16 (ptr %p)", LOAD_FIELD, LOAD_AT("2")),
    REFUTED("i16 (ptr %p)", LOAD_AT("4"), LOAD_FIELD),
    PROVED("void (ptr %p, i16 %x)", STORE_PAIR, STORE_FIELDS STEP("%g", "1") "store i8 7, ptr %g"),
    // The padding becomes undef.
    REFUTED("void (ptr %p, i16 %x)", STORE_FIELDS, STORE_PAIR),
    PROVED(
        "ptr (ptr %p, ptr %x)",
        "%v = insertvalue {i8, ptr} zeroinitializer, ptr %x, 1; store {i8, ptr} %v, ptr %p;"
        "%w = load {i8, ptr}, ptr %p; %r = extractvalue {i8, ptr} %w, 1",
        "%v = insertvalue {i8, ptr} zeroinitializer, ptr %x, 1; store {i8, ptr} %v, ptr %p;" GIVES(
            "ptr", "%x")),
    PROVED("{} (ptr %p, {} %x)", "%r = load {}, ptr %p", "%r = freeze {} %x"),
    REFUTED("{} (ptr %p, {} %x)", "%r = freeze {} %x", "%r = load {}, ptr %p"),
};

Test(layout, aggregates) {
    check_folds("", AGGREGATES, G_N_ELEMENTS(AGGREGATES));
}

#define FLAG "i1 (ptr %p, ptr %q, i1 %x)"
#define STORE_BOTH "store i1 %x, ptr %p; store i1 %x, ptr %q;"
#define STORE_BITS(last) "store <3 x i2> <i2 1, i2 2, i2 " last ">, ptr %p"

static const Fold PARTS_OF_BYTES[] = {
    PROVED(FLAG, STORE_BOTH "%r = load i1, ptr %p", STORE_BOTH GIVES("i1", "%x")),
    PROVED("void (ptr %p)", "%v = load i20, ptr %p; store i20 %v, ptr %p", ""),
    PROVED("i1 (ptr %p)", "%r = load i1, ptr %p", "%v = load i8, ptr %p; %r = trunc i8 %v to i1"),
    UNKNOWN("i1 (ptr %p)", "%v = load i8, ptr %p; %r = trunc i8 %v to i1", "%r = load i1, ptr %p"),
    UNKNOWN("void (ptr %p)", "store i8 1, ptr %p", "store i1 true, ptr %p"),
    UNKNOWN("void (ptr %p)", "store i1 true, ptr %p", "store i8 3, ptr %p"),
    REFUTED("void (ptr %p)", STORE_BITS("3"), STORE_BITS("2")),
    PROVED("void (ptr %p)", STORE_BITS("3"), "store i6 57, ptr %p"),
};

Test(layout, parts_of_bytes) {
    check_folds("", PARTS_OF_BYTES, G_N_ELEMENTS(PARTS_OF_BYTES));
}

#define FIRST_BYTE(value) "store " value ", ptr %p; %r = load i8, ptr %p"
#define STORE_AND_GIVE(value, byte) "store " value ", ptr %p;" GIVES("i8", byte)

static const Fold BIG_ENDIAN_FOLDS[] = {
    PROVED("i8 (ptr %p)", FIRST_BYTE("i16 258"), STORE_AND_GIVE("i16 258", "1")),
    REFUTED("i8 (ptr %p)", FIRST_BYTE("i16 258"), STORE_AND_GIVE("i16 258", "2")),
    PROVED("void (ptr %p)", "store <2 x i16> <i16 258, i16 772>, ptr %p",
           "store <4 x i8> <i8 1, i8 2, i8 3, i8 4>, ptr %p"),
    PROVED("i16 ()", "%r = bitcast <4 x i4> <i4 1, i4 2, i4 3, i4 5> to i16", GIVES("i16", "4661")),
    PROVED("i8 ()", "%r = load i8, ptr @word", GIVES("i8", "1")),
};

Test(layout, big_end_first) {
    check_folds("target datalayout = \"E\";@word = constant i16 258;", BIG_ENDIAN_FOLDS,
                G_N_ELEMENTS(BIG_ENDIAN_FOLDS));
}

#define LANES "ptr (ptr %p, <2 x i32> %i)"
#define VECTOR_STEP(flags)                                                                         \
    "%v = getelementptr " flags                                                                    \
    " i16, ptr %p, <2 x i32> %i; %r = extractelement <2 x ptr> %v, i32 1"
#define LANE_STEP(flags, lane)                                                                     \
    "%k = extractelement <2 x i32> %i, i32 " lane "; %r = getelementptr " flags                    \
    " i16, ptr %p, i32 %k"
#define MASK "%k = and i64 %i, -8; %t = inttoptr i64 %k to ptr;"

static const Fold POINTERS[] = {
    PROVED(LANES, VECTOR_STEP("inbounds"), LANE_STEP("inbounds", "1")),
    PROVED(LANES, LANE_STEP("inbounds", "1"), VECTOR_STEP("inbounds")),
    REFUTED(LANES, LANE_STEP("", "1"), VECTOR_STEP("inbounds")),
    REFUTED(LANES, VECTOR_STEP(""), LANE_STEP("", "0")),
    PROVED("ptr (ptr %p, <2 x ptr> %v)",
           "store <2 x ptr> %v, ptr %p;" STEP("%q", "8") "%r = load ptr, ptr %q",
           "store <2 x ptr> %v, ptr %p; %r = extractelement <2 x ptr> %v, i32 1"),
    PROVED("ptr (ptr %p)", "%i = ptrtoint ptr %p to i64; %r = inttoptr i64 %i to ptr",
           GIVES("ptr", "%p")),
    UNKNOWN("ptr (ptr %p)", GIVES("ptr", "%p"),
            "%i = ptrtoaddr ptr %p to i64; %r = inttoptr i64 %i to ptr"),
    PROVED("i1 (i64 %i)", MASK "%r = icmp eq ptr %t, null", "%r = icmp ult i64 %i, 8"),
    REFUTED("i1 (i64 %i)", MASK "%r = icmp eq ptr %t, null", "%r = icmp ult i64 %i, 7"),
    UNKNOWN("i8 (i64 %i)", GIVES("i8", "0"), MASK "%v = load i8, ptr %t;" GIVES("i8", "0")),
    PROVED("ptr (ptr align 8 %p)", STEP("%q", "7") "%r = call ptr @llvm.ptrmask(ptr %q, i64 -8)",
           GIVES("ptr", "%p")),
    REFUTED("ptr (ptr align 4 %p)", STEP("%q", "7") "%r = call ptr @llvm.ptrmask(ptr %q, i64 -8)",
            GIVES("ptr", "%p")),
    PROVED("i64 ()", GIVES("i64", "ptrtoint (ptr getelementptr (i32, ptr null, i32 3) to i64)"),
           GIVES("i64", "12")),
    REFUTED("i64 ()", GIVES("i64", "add (i64 ptrtoint (ptr @g to i64), i64 1)"),
            "%r = ptrtoint ptr @g to i64"),
};

Test(layout, pointers) {
    check_folds("@g = external global i8;", POINTERS, G_N_ELEMENTS(POINTERS));
}

#define T "<2 x i8>"
#define SPARSE "(ptr %p, " T " %x, <2 x i1> %m)"
#define POINTERS_AT(first, second)                                                                 \
    "%v = getelementptr i8, ptr %p, <2 x i64> <i64 " first ", i64 " second ">;"
#define SCATTER(mask) "call void @llvm.masked.scatter(" T " %x, <2 x ptr> %v, <2 x i1> " mask ")"
#define GATHER "%r = call " T " @llvm.masked.gather(<2 x ptr> %v, <2 x i1> %m, " T " %x)"
#define MASKED_LOAD "%r = call " T " @llvm.masked.load(ptr %p, <2 x i1> %m, " T " %x)"
#define COMPRESS(mask) "call void @llvm.masked.compressstore(" T " %x, ptr %p, <2 x i1> " mask ")"
#define EXPAND(mask) "%r = call " T " @llvm.masked.expandload(ptr %p, <2 x i1> " mask ", " T " %x)"
#define STORE_LANE(lane) "%e = extractelement " T " %x, i32 " lane "; store i8 %e, ptr %p"
#define SECOND "<i1 0, i1 1>"

static const Fold SPARSE_ACCESSES[] = {
    PROVED(T " " SPARSE, POINTERS_AT("0", "1") GATHER, MASKED_LOAD),
    REFUTED(T " " SPARSE, POINTERS_AT("1", "0") GATHER, MASKED_LOAD),
    PROVED("void " SPARSE, POINTERS_AT("0", "1") SCATTER("%m"),
           "call void @llvm.masked.store(" T " %x, ptr %p, <2 x i1> %m)"),
    PROVED("void " SPARSE, POINTERS_AT("0", "0") SCATTER("splat (i1 1)"), STORE_LANE("1")),
    REFUTED("void " SPARSE, POINTERS_AT("0", "0") SCATTER("splat (i1 1)"), STORE_LANE("0")),
    PROVED("void " SPARSE, COMPRESS(SECOND), STORE_LANE("1")),
    PROVED("void " SPARSE, STORE_LANE("1"), COMPRESS(SECOND)),
    REFUTED("void " SPARSE, COMPRESS("%m"),
            "call void @llvm.masked.store(" T " %x, ptr %p, <2 x i1> %m)"),
    PROVED(T " " SPARSE, EXPAND(SECOND),
           "%e = load i8, ptr %p; %r = insertelement " T " %x, i8 %e, i32 1"),
    REFUTED(T " " SPARSE, EXPAND("%m"), MASKED_LOAD),
};

Test(layout, lanes_out_of_place) {
    check_folds("", SPARSE_ACCESSES, G_N_ELEMENTS(SPARSE_ACCESSES));
}

// The model of memory, shown by folds that it allows and ones that it forbids.
#include "support/support.h"

#define PQ "void (ptr %p, ptr %q, i32 %x, i32 %y)"
#define GIVES "i32 (ptr %p, ptr %q, i32 %x, i64 %i)"
#define MASKED "W (ptr %p, W %x, W %y, M %m, M %k)"
#define PUT(value, pointer) "store i32 " value ", ptr " pointer ";"
#define GET(name, pointer) name " = load i32, ptr " pointer ";"
#define STEP(name, flags, offset) name " = getelementptr " flags " i8, ptr %p, i64 " offset ";"
#define MASKED_PUT(value, mask)                                                                    \
    "call void @llvm.masked.store(W " value ", ptr align 4 %p, M " mask ");"
#define MASKED_GET(name, mask, rest)                                                               \
    name " = call W @llvm.masked.load(ptr align 4 %p, M " mask ", W " rest ");"
#define IS(value) "%r = add i32 " value ", 0"
#define IS_X "%r = bitcast W %x to W"
#define FIRST_TWO "<i1 1, i1 1, i1 0, i1 0>"

static const Fold PLAIN[] = {
    {VERDICT_PROVED, PQ, PUT("%x", "%p") PUT("%x", "%q") PUT("%y", "%p"),
     PUT("%x", "%q") PUT("%y", "%p")},
    {VERDICT_REFUTED, PQ, PUT("%x", "%p") PUT("%y", "%q"), PUT("%y", "%q") PUT("%x", "%p")},
    {VERDICT_REFUTED, PQ, PUT("%x", "%p") "store i16 0, ptr %p", "store i16 0, ptr %p"},
    {VERDICT_PROVED, PQ, GET("%v", "%p") PUT("%v", "%p"), ""},
    // Another thread may be writing there.
    {VERDICT_REFUTED, PQ, GET("%v", "%p"), GET("%v", "%p") PUT("%v", "%p")},
    {VERDICT_REFUTED, PQ, "", GET("%v", "%p")},
    {VERDICT_REFUTED, PQ, "store i32 0, ptr %p, align 2", "store i32 0, ptr %p, align 4"},
    {VERDICT_PROVED, GIVES, "store i64 4294967298, ptr %p;" STEP("%h", "", "4") GET("%r", "%h"),
     "store i64 4294967298, ptr %p;" IS("1")},
    {VERDICT_PROVED, GIVES,
     GET("%a", "%p") GET("%b", "%q") "%e = icmp eq ptr %p, %q; %r = select i1 %e, i32 %a, i32 %b",
     GET("%r", "%q")},
    // Memory may hold undef.
    {VERDICT_REFUTED, GIVES, GET("%v", "%p") "%r = mul i32 %v, 2",
     GET("%v", "%p") "%r = add i32 %v, %v"},
    {VERDICT_PROVED, GIVES, "%v = load i32, ptr %p, !noundef !{}; %r = mul i32 %v, 2",
     GET("%v", "%p") "%r = add i32 %v, %v"},
    {VERDICT_PROVED, GIVES, "%v = load i32, ptr %p, !range !{i32 0, i32 2}; %r = lshr i32 %v, 1",
     IS("0")},
    {VERDICT_PROVED, "void (ptr %p, i1 %c, i32 %x)",
     "br i1 %c, label %a, label %b; a:;" PUT("1", "%p") "br label %z; b:;" PUT(
         "%x", "%p") "br label %z; z:",
     "%v = select i1 %c, i32 1, i32 %x;" PUT("%v", "%p")},
    {VERDICT_REFUTED, "void (ptr %p, i1 noundef %c)",
     "br i1 %c, label %a, label %z; a:;" PUT("1", "%p") "br label %z; z:", PUT("1", "%p")},
    {VERDICT_PROVED, PQ, "call void @llvm.memset(ptr %p, i8 1, i64 4, i1 false)",
     "store i32 16843009, ptr %p, align 1"},
    {VERDICT_REFUTED, PQ, "call void @llvm.memset(ptr %p, i8 1, i64 5, i1 false)",
     "store i32 16843009, ptr %p, align 1"},
    {VERDICT_PROVED, PQ, "call void @llvm.memcpy(ptr %p, ptr %q, i64 9, i1 false)",
     "call void @llvm.memmove(ptr %p, ptr %q, i64 9, i1 false)"},
    {VERDICT_REFUTED, PQ, "call void @llvm.memmove(ptr %p, ptr %q, i64 9, i1 false)",
     "call void @llvm.memcpy(ptr %p, ptr %q, i64 9, i1 false)"},
    {VERDICT_UNSUPPORTED, PQ, "store atomic i32 0, ptr %p unordered, align 4", ""},
};

Test(memory, plain_accesses) {
    check_folds("", PLAIN, G_N_ELEMENTS(PLAIN));
}

#define FOLLOW "%t = load ptr, ptr %q;"
#define IS_AFTER "%c = icmp uge ptr %g, %p; %r = zext i1 %c to i32"

static const Fold POINTERS[] = {
    {VERDICT_PROVED, GIVES, "%g = getelementptr {i8, i32}, ptr %p, i64 1, i32 1;" GET("%r", "%g"),
     STEP("%g", "", "12") GET("%r", "%g")},
    {VERDICT_PROVED, GIVES, "%g = getelementptr inbounds i32, ptr %p, i64 %i;" GET("%r", "%g"),
     "%o = shl i64 %i, 2;" STEP("%g", "", "%o") GET("%r", "%g")},
    {VERDICT_REFUTED, GIVES, STEP("%g", "", "%i") GET("%r", "%g"),
     STEP("%g", "inbounds", "%i") GET("%r", "%g")},
    {VERDICT_PROVED, GIVES, STEP("%g", "nuw", "%i") IS_AFTER, IS("1")},
    {VERDICT_REFUTED, GIVES, STEP("%g", "nusw", "%i") IS_AFTER, IS("1")},
    {VERDICT_PROVED, GIVES, STEP("%g", "inbounds", "8") IS_AFTER, IS("1")},
    {VERDICT_REFUTED, GIVES, STEP("%g", "", "%i") PUT("%x", "%p") PUT("0", "%g") GET("%r", "%p"),
     STEP("%g", "", "%i") PUT("%x", "%p") PUT("0", "%g") IS("%x")},
    // The bytes between two of one object are in it too.
    {VERDICT_PROVED, GIVES, STEP("%g", "", "8") GET("%a", "%g") GET("%r", "%p"),
     STEP("%g", "", "4") GET("%a", "%g") GET("%r", "%p")},
    {VERDICT_PROVED, GIVES, "store ptr %p, ptr %q;" FOLLOW GET("%r", "%t"),
     "store ptr %p, ptr %q;" GET("%r", "%p")},
    {VERDICT_REFUTED, PQ, FOLLOW PUT("%x", "%t"), FOLLOW},
    {VERDICT_REFUTED, PQ, "store ptr %p, ptr %q", ""},
    {VERDICT_REFUTED, GIVES, PUT("%x", "%p") FOLLOW PUT("0", "%t") GET("%r", "%p"),
     PUT("%x", "%p") FOLLOW PUT("0", "%t") IS("%x")},
    {VERDICT_UNKNOWN, PQ, "store ptr %p, ptr %q",
     "%n = ptrtoint ptr %p to i64; store i64 %n, ptr %q"},
    {VERDICT_UNKNOWN, GIVES,
     "%n = ptrtoint ptr %p to i64; store i64 %n, ptr %q, align 8;" FOLLOW GET("%r", "%t"),
     "%n = ptrtoint ptr %p to i64; store i64 %n, ptr %q, align 8;" GET("%r", "%p")},
    // Each value that an undef operand may have is in bounds.
    {VERDICT_REFUTED, "i32 (ptr dereferenceable(8) %p)",
     "%i = and i64 undef, 4;" STEP("%h", "",
                                   "%i") "%g = getelementptr inbounds i8, ptr %h, i64 1;" IS_AFTER,
     IS("42")},
    {VERDICT_UNSUPPORTED, GIVES, "%t = freeze ptr %p;" GET("%r", "%t"), IS("0")},
};

Test(memory, pointers) {
    check_folds("", POINTERS, G_N_ELEMENTS(POINTERS));
}

#define TAGS                                                                                       \
    "!0 = !{!\"root\"};!1 = !{!\"char\", !0};!2 = !{!\"int\", !1};!3 = !{!\"float\", !1};!4 = "    \
    "!{!\"other root\"};!5 = !{!\"int\", !4};"
#define TAG(type) ", !tbaa !{" type ", " type ", i64 0}"
#define CLOBBER(first, second) "store i32 %x, ptr %p" first "; store i32 0, ptr %q" second ";"

static const Fold PROMISES[] = {
    {VERDICT_PROVED, "i32 (ptr noalias %p, ptr %q, i32 %x)", CLOBBER("", "") GET("%r", "%p"),
     CLOBBER("", "") IS("%x")},
    {VERDICT_PROVED, "void (ptr noalias %p, ptr %q, i32 %x)", CLOBBER("", ""),
     PUT("0", "%q") PUT("%x", "%p")},
    {VERDICT_REFUTED, "void (ptr noalias %p, ptr %q, i32 %x)", CLOBBER("", ""), PUT("%x", "%p")},
    {VERDICT_PROVED, GIVES, CLOBBER(TAG("!2"), TAG("!3")) GET("%r", "%p"),
     CLOBBER(TAG("!2"), TAG("!3")) IS("%x")},
    {VERDICT_REFUTED, GIVES, CLOBBER(TAG("!2"), TAG("!1")) GET("%r", "%p"),
     CLOBBER("", "") IS("%x")},
    {VERDICT_REFUTED, GIVES, CLOBBER(TAG("!2"), TAG("!5")) GET("%r", "%p"),
     CLOBBER("", "") IS("%x")},
    {VERDICT_REFUTED, PQ, CLOBBER("", ""), CLOBBER(TAG("!2"), TAG("!3"))},
    {VERDICT_PROVED, "void (ptr dereferenceable(4) %p)", "", "%v = load i32, ptr %p, align 1"},
    {VERDICT_REFUTED, "void (ptr dereferenceable(3) %p)", "", "%v = load i32, ptr %p, align 1"},
    {VERDICT_REFUTED, "void (ptr dereferenceable_or_null(4) %p)", "",
     "%v = load i32, ptr %p, align 1"},
    {VERDICT_REFUTED, "void (ptr writeonly captures(none) %p) memory(argmem: write)",
     PUT("0", "%p"), ""},
    {VERDICT_PROVED, "void (ptr readonly %p)", PUT("0", "%p"), ""},
    {VERDICT_PROVED, "void (ptr %p) memory(readwrite, argmem: read)", PUT("0", "%p"), ""},
};

Test(memory, attributes_and_tags) {
    check_folds(TAGS, PROMISES, G_N_ELEMENTS(PROMISES));
}

// struct pair { int a, b; } and struct outer { float f; struct pair inner; }
#define STRUCTS                                                                                    \
    TAGS "!6 = !{!\"pair\", !2, i64 0, !2, i64 4};!7 = !{!\"outer\", !3, i64 0, !6, i64 4};"
#define FIELD(base, offset) ", !tbaa !{" base ", !2, i64 " offset "}"
#define FORWARDED(verdict, first, second)                                                          \
    {verdict, GIVES, CLOBBER(first, second) GET("%r", "%p"), CLOBBER("", "") IS("%x")}
#define COPY(tags) "call void @llvm.memcpy(ptr %q, ptr %p, i64 8, i1 false)" tags ";"
#define LAYOUT(second) ", !tbaa.struct !{i64 0, i64 4, !{!2, !2, i64 0}" second "}"
#define THEN_FLOAT LAYOUT(", i64 4, i64 4, !{!3, !3, i64 0}")
#define COPY_HALF(to, from, tag)                                                                   \
    "call void @llvm.memcpy(ptr " to ", ptr " from ", i64 4, i1 false)" tag ";"
#define COPY_FIELDS(second)                                                                        \
    COPY_HALF("%q", "%p", TAG("!2"))                                                               \
    STEP("%h", "", "4") "%k = getelementptr i8, ptr %q, i64 4;" COPY_HALF("%k", "%h", second)
#define SET_FLOAT "store float 0.0, ptr %s" TAG("!3") ";"
#define PQS "void (ptr %p, ptr %q, ptr %s)"

static const Fold FIELDS[] = {
    FORWARDED(VERDICT_PROVED, FIELD("!6", "0"), FIELD("!6", "4")),
    FORWARDED(VERDICT_PROVED, FIELD("!7", "4"), FIELD("!6", "4")),
    FORWARDED(VERDICT_REFUTED, FIELD("!7", "8"), FIELD("!6", "4")),
    FORWARDED(VERDICT_REFUTED, FIELD("!6", "4"), TAG("!2")),
    FORWARDED(VERDICT_REFUTED, TAG("!1"), FIELD("!7", "8")),
    FORWARDED(VERDICT_PROVED, TAG("!3"), FIELD("!7", "8")),
    FORWARDED(VERDICT_UNSUPPORTED, TAG("!3"), ", !tbaa !{!2, !2, i64 0, i64 1}"),
    {VERDICT_PROVED, PQS, SET_FLOAT COPY(THEN_FLOAT), SET_FLOAT COPY_FIELDS(TAG("!3"))},
    {VERDICT_REFUTED, PQS, SET_FLOAT COPY(THEN_FLOAT), SET_FLOAT COPY_FIELDS(TAG("!2"))},
    {VERDICT_REFUTED, PQS, SET_FLOAT COPY(""), SET_FLOAT COPY(THEN_FLOAT)},
    {VERDICT_PROVED, PQS, COPY(LAYOUT("")), COPY(LAYOUT(""))},
    {VERDICT_UNSUPPORTED, PQS, COPY(""), COPY(LAYOUT(""))},
};

Test(memory, tags_of_fields) {
    check_folds(STRUCTS, FIELDS, G_N_ELEMENTS(FIELDS));
}

#define CALL "call void @use(i8 0);"
#define ASSEMBLY "call void asm sideeffect \"nop\", \"\"();"
#define LOCAL "%a = alloca [2 x i32];"

static const Fold OBJECTS[] = {
    {VERDICT_REFUTED, PQ, PUT("%x", "%p") CALL PUT("%y", "%p"), CALL PUT("%y", "%p")},
    {VERDICT_REFUTED, PQ, PUT("%x", "%p") ASSEMBLY PUT("%y", "%p"), ASSEMBLY PUT("%y", "%p")},
    {VERDICT_REFUTED, GIVES, PUT("%x", "%p") CALL GET("%r", "%p"), PUT("%x", "%p") CALL IS("%x")},
    {VERDICT_PROVED, GIVES, CALL GET("%a", "%p") GET("%b", "%p") "%r = sub i32 %a, %b",
     CALL IS("0")},
    // The call may free it.
    {VERDICT_REFUTED, PQ, GET("%v", "%p") CALL, CALL GET("%v", "%p")},
    {VERDICT_REFUTED, PQ, "store volatile i32 0, ptr %p;" PUT("%y", "%p"), PUT("%y", "%p")},
    {VERDICT_REFUTED, PQ, "%v = load volatile i32, ptr %p", ""},
    {VERDICT_REFUTED, PQ, PUT("%x", "%p") "%v = load volatile i32, ptr %p;" PUT("%y", "%p"),
     "%v = load volatile i32, ptr %p;" PUT("%y", "%p")},
    {VERDICT_PROVED, GIVES, LOCAL PUT("%x", "%a") PUT("0", "%p") CALL GET("%r", "%a"),
     PUT("0", "%p") CALL IS("%x")},
    {VERDICT_REFUTED, GIVES, LOCAL PUT("%x", "%a") GET("%r", "%a"), LOCAL GET("%r", "%a")},
    {VERDICT_PROVED, GIVES,
     LOCAL "call void @llvm.lifetime.start(ptr %a);" PUT(
         "%x", "%a") "call void @llvm.lifetime.end(ptr %a);" GET("%r", "%a"),
     IS("7")},
    {VERDICT_REFUTED, PQ, "", LOCAL "%g = getelementptr i32, ptr %a, i64 2;" PUT("0", "%g")},
    {VERDICT_REFUTED, PQ, "",
     "%a = alloca [16 x i8], align 4; %g = getelementptr i8, ptr %a, i64 4; store i64 0, ptr %g, "
     "align 8"},
    {VERDICT_REFUTED, PQ, "store i8 undef, ptr %p",
     LOCAL "call void @llvm.lifetime.end(ptr %a); call void @llvm.memcpy(ptr %p, ptr %a, i64 1, i1 "
           "false)"},
    {VERDICT_UNKNOWN, "i32 (i1 %c)", "%g = select i1 %c, ptr @table, ptr @table;" GET("%r", "%g"),
     IS("3")},
    {VERDICT_UNSUPPORTED, PQ, "call void @llvm.memmove(ptr %p, ptr %q, i64 4, i1 false)",
     "call void @llvm.memmove(ptr noalias %p, ptr %q, i64 4, i1 false)"},
    {VERDICT_REFUTED, PQ, LOCAL "store ptr %a, ptr %p", ""},
    {VERDICT_PROVED, GIVES, PUT("%x", "@g") PUT("0", "@h") GET("%r", "@g"),
     PUT("0", "@h") PUT("%x", "@g") IS("%x")},
    {VERDICT_REFUTED, GIVES, PUT("%x", "@g") PUT("0", "%p") GET("%r", "@g"),
     PUT("%x", "@g") PUT("0", "%p") IS("%x")},
    {VERDICT_REFUTED, PQ, PUT("%x", "getelementptr (i32, ptr @h, i64 1)"), ""},
    {VERDICT_PROVED, GIVES,
     CALL
     "%g = getelementptr inbounds i32, ptr @table, i64 %i;" GET("%v", "%g") "%r = and i32 %v, 1",
     CALL IS("1")},
    {VERDICT_REFUTED, GIVES,
     "%g = getelementptr inbounds i32, ptr @table, i64 %i;" GET("%v", "%g") "%r = and i32 %v, 2",
     IS("2")},
};

Test(memory, calls_allocas_and_globals) {
    check_folds("@g = global i32 0;@h = global [2 x i32] zeroinitializer;@table = constant [3 x "
                "i32] [i32 3, i32 7, i32 9];",
                OBJECTS, G_N_ELEMENTS(OBJECTS));
}

static const Fold MASKS[] = {
    {VERDICT_PROVED, MASKED, MASKED_PUT("%x", "%m") "%n = or M %m, %k;" MASKED_PUT("%y", "%n") IS_X,
     "%n = or M %m, %k;" MASKED_PUT("%y", "%n") IS_X},
    {VERDICT_REFUTED, MASKED,
     MASKED_PUT("%x", "%m") "%n = and M %m, %k;" MASKED_PUT("%y", "%n") IS_X,
     "%n = and M %m, %k;" MASKED_PUT("%y", "%n") IS_X},
    {VERDICT_PROVED, MASKED, MASKED_PUT("%x", "%m") MASKED_PUT("%y", "%k") IS_X,
     "%n = or M %m, %k; %v = select M %k, W %y, W %x;" MASKED_PUT("%v", "%n") IS_X},
    // A lane that is off may be unmapped, or another thread's.
    {VERDICT_REFUTED, MASKED, MASKED_GET("%r", "%m", "%x"),
     "%v = load W, ptr %p, align 1; %r = select M %m, W %v, W %x"},
    {VERDICT_REFUTED, MASKED, "%v = load W, ptr %p, align 4;" MASKED_PUT("%x", "%m") IS_X,
     "%v = load W, ptr %p, align 4; %s = select M %m, W %x, W %v; store W %s, ptr %p, align "
     "4;" IS_X},
    {VERDICT_PROVED, MASKED, IS_X,
     "%r = call W @llvm.masked.load(ptr %p, M zeroinitializer, W %x)"},
    {VERDICT_PROVED, "W (ptr dereferenceable(16) %p, W %x, M %m)", MASKED_GET("%r", "%m", "%x"),
     "%v = load W, ptr %p, align 4; %r = select M %m, W %v, W %x"},
    {VERDICT_PROVED, MASKED, MASKED_GET("%r", FIRST_TWO, "%x"),
     "%v = load <2 x i32>, ptr %p, align 4; %w = shufflevector <2 x i32> %v, <2 x i32> poison, W "
     "<i32 0, i32 1, i32 poison, i32 poison>; %r = select M " FIRST_TWO ", W %w, W %x"},
    {VERDICT_UNSUPPORTED, MASKED, MASKED_GET("%r", "<i1 1, i1 undef, i1 0, i1 0>", "%x"), IS_X},
};

Test(memory, masks) {
    check_folds("", MASKS, G_N_ELEMENTS(MASKS));
}

#define NEON "W (ptr %p, W %x, W %y)"
#define HVX "void (ptr align 128 %p, ptr %u, Q %q, <128 x i8> noundef %x)"
#define ST2 "call void @neon.st2(W %x, W %y, ptr %p);"
#define SECOND(call) "%s = call {W, W} @neon." call "; %r = extractvalue {W, W} %s, 1"
#define HVX_PUT(name, pointer)                                                                     \
    "%w = bitcast <128 x i8> %x to V; call void @hvx.vS32b." name ".ai(Q %q, ptr " pointer ", V "  \
    "%w)"
#define BYTES_PUT(pointer, mask)                                                                   \
    "call void @llvm.masked.store(<128 x i8> %x, ptr " pointer ", Q " mask ")"

static const Fold MACHINES[] = {
    {VERDICT_PROVED, NEON, ST2 SECOND("ld2.v4i32.p0(ptr %p)"), ST2 "%r = bitcast W %y to W"},
    {VERDICT_REFUTED, NEON, ST2 SECOND("ld1x2.v4i32.p0(ptr %p)"), ST2 "%r = bitcast W %y to W"},
    {VERDICT_PROVED, NEON,
     "%v = load <8 x i32>, ptr %p, align 4; %r = shufflevector <8 x i32> %v, <8 x i32> poison, W "
     "<i32 1, i32 3, i32 5, i32 7>",
     SECOND("ld2.v4i32.p0(ptr %p)")},
    {VERDICT_PROVED, NEON, SECOND("ld2lane.v4i32.p0(W %x, W %y, i64 2, ptr %p)"),
     STEP("%g", "", "4") "%v = load i32, ptr %g, align 1; %r = insertelement W %y, i32 %v, i32 2"},
    {VERDICT_REFUTED, "{<2 x float>, <2 x float>} (ptr %p)",
     "%r = call {<2 x float>, <2 x float>} @neon.ld2(ptr %p)",
     "%r = call nnan {<2 x float>, <2 x float>} @neon.ld2(ptr %p)"},
    {VERDICT_REFUTED, NEON, "call void @neon.st3(W %x, W %y, W %x, ptr %p);" ST2 IS_X, ST2 IS_X},
    {VERDICT_PROVED, NEON,
     "call void @neon.st4lane(W %x, W %y, W %x, W %y, i64 3, ptr %p);" ST2 IS_X, ST2 IS_X},
    {VERDICT_REFUTED, NEON, "call void @neon.st2lane(W %x, W %y, i64 3, ptr %p);" IS_X, IS_X},
    {VERDICT_PROVED, HVX, "%n = xor Q %q, splat (i1 1);" BYTES_PUT("%p", "%n"),
     HVX_PUT("nqpred", "%p")},
    {VERDICT_PROVED, HVX, BYTES_PUT("align 128 %u", "%q"), HVX_PUT("nt.qpred", "%u")},
    {VERDICT_REFUTED, HVX, BYTES_PUT("%p", "%q"), HVX_PUT("nqpred", "%p")},
    {VERDICT_REFUTED, HVX, BYTES_PUT("%u", "%q"), HVX_PUT("qpred", "%u")},
    {VERDICT_PROVED, HVX, STEP("%g", "", "127") HVX_PUT("qpred", "%g"), HVX_PUT("qpred", "%p")},
    {VERDICT_REFUTED, HVX, HVX_PUT("qpred", "%u"), ""},
};

Test(memory, the_machines_own_accesses) {
    check_folds("", MACHINES, G_N_ELEMENTS(MACHINES));
}

Test(memory, the_target_may_add_no_promise_that_a_callee_or_a_volatile_store_could_break) {
    const char *const cases[][3] = {{"ptr noalias %p", "", CALL},
                                    {"ptr nofree %p", "", CALL},
                                    {"ptr %p", "willreturn", "store volatile i8 0, ptr %p;"},
                                    {"ptr %p", "nosync", "store volatile i8 0, ptr %p;"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *pair = g_strdup_printf(
            "declare void @use(i8);define void @src(ptr %%p) {;store i8 1, ptr %%p;%sret void;};"
            "define void @tgt(%s) %s {;store i8 1, ptr %%p;%sret void;};",
            cases[i][2], cases[i][0], cases[i][1], cases[i][2]);
        g_autoptr(GString) text = spelled_out(pair);
        cr_expect_neq(verdict_of_pair(text->str, UNDEF_WHOLE), VERDICT_PROVED, "%s", text->str);
    }
}

// Allocas, and block moves of any size. Each pair that is proved has a near miss beside it.
#include "support/edits.h"

#define PRELUDE                                                                                    \
    "declare i1 @more();declare void @use(i8);declare void @keep(ptr);"                            \
    "declare void @borrow(ptr captures(none));declare ptr @give();"
#define BEGIN "call void @llvm.lifetime.start.p0(ptr %a);"
#define END "call void @llvm.lifetime.end.p0(ptr %a);"

#define FORWARDED(before, between)                                                                 \
    "%a = alloca i8;" before ";store i8 1, ptr %a;" between ";%v = load i8, ptr %a;ret i8 "        \
    "[[%v|1]]"

Test(locals, a_call_changes_only_those_that_have_escaped) {
    const char *const signature = "i8 (ptr %p)";
    CHECK(
        PRELUDE,
        {VERDICT_PROVED, signature, FORWARDED("call void @borrow(ptr %a)", "call void @use(i8 0)")},
        {VERDICT_REFUTED, signature, FORWARDED("call void @keep(ptr %a)", "call void @use(i8 0)")},
        {VERDICT_REFUTED, signature, FORWARDED("store ptr %a, ptr %p", "call void @use(i8 0)")},
        {VERDICT_REFUTED, signature, FORWARDED("", "call void @borrow(ptr %a)")},
        {VERDICT_PROVED, signature, FORWARDED("call void @keep(ptr %a)", "store i8 2, ptr %p")},
        {VERDICT_UNKNOWN, signature,
         FORWARDED("call void @keep(ptr %a);%q = call ptr @give()", "store i8 2, ptr %q")});
}

#define ESCAPING(callee)                                                                           \
    "e:;%a = alloca i8;" REPEATED("store i8 1, ptr %a;call void @use(i8 0);%v = load i8, ptr %a;"  \
                                  "call void @use(i8 [[%v|1]]);" callee) "ret void"

Test(locals, one_that_escapes_late_in_a_trip_has_escaped_in_the_next) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void ()", ESCAPING("")},
          {VERDICT_REFUTED, "void ()", ESCAPING("call void @keep(ptr %a)")});
}

Test(locals, a_store_is_dead_if_no_callee_sees_it) {
    CHECK(PRELUDE,
          {VERDICT_PROVED, "void ()",
           "%a = alloca i8;call void @keep(ptr %a);[[store i8 1, ptr %a|]];ret void"},
          {VERDICT_REFUTED, "void ()",
           "%a = alloca i8;[[store i8 1, ptr %a|]];call void @keep(ptr %a);ret void"},
          {VERDICT_PROVED, "void ()",
           "%a = alloca i8;" BEGIN "call void @keep(ptr %a);[[store i8 1, ptr %a|]];" END
           "call void @use(i8 0);ret void"},
          {VERDICT_REFUTED, "void ()",
           "%a = alloca i8;" BEGIN "call void @keep(ptr %a);[[store i8 1, ptr %a|]];"
           "call void @use(i8 0);" END "ret void"});
}

#define SELECTED(result)                                                                           \
    "%a = alloca i8;store i8 1, ptr %a;%s = select i1 %c, ptr %a, ptr %p;store i8 2, ptr %s;"      \
    "%v = load i8, ptr %a;%w = select i1 %c, i8 2, i8 1;ret i8 " result

Test(locals, may_be_chosen_by_a_select) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 (i1 noundef %c, ptr %p)", SELECTED("[[%v|%w]]")},
          {VERDICT_REFUTED, "i8 (i1 noundef %c, ptr %p)", SELECTED("[[%v|1]]")});
}

#define THROUGH_A_PHI(rest)                                                                        \
    "e:;%a = alloca i8;" BEGIN COUNTED("%p = phi ptr [%a, %e], [%q, %l]") rest "ret void"

Test(locals, a_lifetime_may_grow_but_not_shrink) {
    CHECK(PRELUDE,
          {VERDICT_PROVED, "void ()",
           "%a = alloca i8;[[" BEGIN "|]]call void @keep(ptr %a);[[" END "|]]ret void"},
          {VERDICT_REFUTED, "void ()",
           "%a = alloca i8;" BEGIN "call void @keep(ptr %a);[[|" END
           "]]call void @use(i8 0);ret void"},
          {VERDICT_REFUTED, "i8 ()",
           "%a = alloca i8;" BEGIN "store i8 1, ptr %a;[[|" BEGIN
           "]]%v = load i8, ptr %a;ret i8 %v"},
          {VERDICT_PROVED, "void (ptr %q, i8 noundef %n)",
           THROUGH_A_PHI("store i8 1, ptr %p;[[" END "|]]")},
          {VERDICT_REFUTED, "void (ptr %q, i8 noundef %n)",
           THROUGH_A_PHI("[[|" END "]]store i8 1, ptr %p;[[" END "|]]")});
}

#define REUSED(before, first)                                                                      \
    "e:;%a = alloca i8;" before ";" REPEATED(                                                      \
        "[[" BEGIN "|]]" first ";%v = load i8, ptr %a;call void @use(i8 %v);store i8 7, ptr %a;"   \
        "[[" END "|]]") "ret void"

Test(locals, one_that_outlives_a_trip_keeps_its_contents) {
    CHECK(
        PRELUDE, {VERDICT_PROVED, "void ()", REUSED("", "store i8 0, ptr %a")},
        {VERDICT_REFUTED, "void ()", REUSED("[[|store i8 0, ptr %a]]", "[[store i8 0, ptr %a|]]")});
}

// The store to %p is made in all trips but the first, and never in the last.
#define FLAGGED(stored)                                                                            \
    "e:;%a = alloca i8;store i8 0, ptr %a;store i8 1, ptr %p;br label %l;"                         \
    "l:;%i = phi i8 [0, %e], [%j, %m];%c = icmp ult i8 %i, %n;br i1 %c, label %b, label %o;"       \
    "b:;%f = load i8, ptr %a;%z = icmp eq i8 %f, 0;br i1 %z, label %m, label %t;"                  \
    "t:;store i8 7, ptr " stored                                                                   \
    ";br label %m;m:;store i8 1, ptr %a;%j = add i8 %i, 1;br label %l;"                            \
    "o:;%v = load i8, ptr %p;ret i8 [[%v|1]]"

Test(locals, one_that_a_loop_changes_opens_paths_in_later_trips) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 (ptr %p, i8 noundef %n)", FLAGGED("%a")},
          {VERDICT_REFUTED, "i8 (ptr %p, i8 noundef %n)", FLAGGED("%p")});
}

#define WATCHED(marker)                                                                            \
    "e:;%a = alloca i8;" BEGIN "store i8 1, ptr %a;br label %l;l:;%v = load i8, ptr %a;"           \
    "%c = icmp eq i8 %v, 1;" marker "br i1 %c, label %l, label %o;o:;ret void"
#define MADE_EARLIER(marker)                                                                       \
    "e:;br label %b;b:;%a = alloca i8;" REPEATED("store i8 1, ptr %a;" marker) "ret void"
#define MADE_ANEW(first, each)                                                                     \
    "e:;br label %l;l:;%i = phi i1 [true, %e], [false, %m];%a = alloca i8;"                        \
    "br i1 %i, label %t, label %m;t:;" first "br label %m;"                                        \
    "m:;" each "store i8 1, ptr %a;br i1 %i, label %l, label %o;o:;ret void"

Test(locals, a_marker_bears_on_the_next_trip) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void ()", WATCHED("")},
          {VERDICT_UNKNOWN, "void ()", WATCHED("[[|" BEGIN "]]")},
          {VERDICT_REFUTED, "void ()", WATCHED("[[|" END "]]")},
          {VERDICT_PROVED, "void ()", MADE_EARLIER("")},
          {VERDICT_REFUTED, "void ()", MADE_EARLIER("[[|" END "]]")},
          {VERDICT_PROVED, "void ()", MADE_ANEW("", "[[|" BEGIN "]]")},
          {VERDICT_REFUTED, "void ()", MADE_ANEW("[[|" BEGIN "]]", "")});
}

#define COMPARED(between)                                                                          \
    "%a = alloca i8;%b = alloca i8;" BEGIN between "call void @llvm.lifetime.start.p0(ptr %b);"    \
    "%c = icmp eq ptr %a, %b;ret i1 %c"

Test(locals, two_may_share_a_place_unless_they_are_alive_together) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i1 ()", COMPARED("[[" END "|]]")},
          {VERDICT_UNSUPPORTED, "i1 ()", COMPARED("[[|" END "]]")});
}

#define ALIGNED(alignment)                                                                         \
    "%a = alloca i64, align " alignment ";store i64 0, ptr %a, align 8;call void @keep(ptr %a);"   \
    "ret void"

Test(locals, alignment_may_grow_but_not_shrink) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void ()", ALIGNED("[[8|16]]")},
          {VERDICT_UNKNOWN, "void ()", ALIGNED("[[8|1]]")});
}

Test(locals, a_tail_call_reaches_none) {
    CHECK(PRELUDE,
          {VERDICT_PROVED, "void ()",
           "%a = alloca i8;call void @borrow(ptr %a);[[|tail]] call void @use(i8 0);ret void"},
          {VERDICT_REFUTED, "void ()",
           "%a = alloca i8;call void @keep(ptr %a);[[|tail]] call void @use(i8 0);ret void"},
          {VERDICT_PROVED, "void (i64 %n)",
           "%a = alloca i8, i64 %n;[[tail|]] call void @keep(ptr %a);ret void"},
          {VERDICT_UNKNOWN, "void (i64 %n)",
           "%a = alloca i8, i64 %n;[[|tail]] call void @keep(ptr %a);ret void"});
}

#define READERS                                                                                    \
    "declare i8 @read(ptr) memory(argmem: read) nounwind willreturn;"                              \
    "declare void @may_free() memory(inaccessiblemem: readwrite) nounwind willreturn;"
#define READ_ONCE(mark)                                                                            \
    "%a = alloca i8;store i8 1, ptr %a;%v = " mark " call i8 @read(ptr %a);"                       \
    "[[%w = call i8 @read(ptr %a)|]];ret i8 %v"
#define READ_LATER(attributes)                                                                     \
    "[[%v = call i8 @read(ptr %p)|]];call void @may_free() " attributes ";"                        \
    "[[|%v = call i8 @read(ptr %p)]];ret i8 %v"

Test(locals, a_call_that_only_reads_needs_its_object_too) {
    CHECK(READERS, {VERDICT_PROVED, "i8 ()", READ_ONCE("")},
          {VERDICT_UNKNOWN, "i8 ()", READ_ONCE("[[|tail]]")},
          {VERDICT_PROVED, "i8 (ptr %p)", READ_LATER("nofree nosync")},
          {VERDICT_UNKNOWN, "i8 (ptr %p)", READ_LATER("")});
}

#define GROWN(count, restore)                                                                      \
    "%s = call ptr @llvm.stacksave.p0();%m = " count ";%a = alloca i8, i64 %m;"                    \
    "store i8 1, ptr %a;" restore ";call void @keep(ptr %a);ret void"

Test(locals, a_dynamic_one_has_to_stay_as_it_is) {
    const char *const signature = "void (i64 noundef %n)";
    CHECK(PRELUDE, {VERDICT_PROVED, signature, GROWN("[[mul i64 %n, 2|shl i64 %n, 1]]", "")},
          {VERDICT_UNKNOWN, signature, GROWN("mul i64 %n, [[2|1]]", "")},
          {VERDICT_UNKNOWN, signature,
           GROWN("mul i64 %n, 2", "[[|call void @llvm.stackrestore.p0(ptr %s)]]")});
}

#define FILL(byte, length)                                                                         \
    "call void @llvm.memset.p0.i64(ptr %p, i8 " byte ", i64 " length ", i1 0);"
#define MOVE(kind) "call void @llvm." kind ".p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 0);"
#define FIRST_OF(length) "%m = " length ";" FILL("7", "%m") "%v = load i8, ptr %p;ret i8 [[%v|7]]"

Test(locals, ranges_have_any_length) {
    const char *const fills = "void (ptr %p, i64 noundef %n)";
    const char *const moves = "void (ptr %p, ptr %q, i64 noundef %n)";
    CHECK(PRELUDE, {VERDICT_PROVED, fills, "[[" FILL("1", "%n") "|]]" FILL("2", "%n") "ret void"},
          {VERDICT_REFUTED, fills, FILL("1", "%n") "[[" FILL("2", "%n") "|]]ret void"},
          {VERDICT_REFUTED, fills, "%m = and i64 %n, -2;" FILL("1", "[[%n|%m]]") "ret void"},
          {VERDICT_PROVED, "i8 (ptr %p, i64 noundef %n)", FIRST_OF("or i64 %n, 1")},
          {VERDICT_REFUTED, "i8 (ptr %p, i64 noundef %n)", FIRST_OF("or i64 %n, 0")},
          {VERDICT_PROVED, moves, MOVE("[[memcpy|memmove]]") "ret void"},
          {VERDICT_REFUTED, moves, MOVE("[[memmove|memcpy]]") "ret void"});
}

#define COPIED(between)                                                                            \
    "%n = or i64 %m, 1;" MOVE("memcpy") between ";%v = load i8, ptr [[%p|%q]];ret i8 %v"

Test(locals, a_copy_holds_what_was_there_then) {
    const char *const signature = "i8 (ptr %p, ptr %q, i64 noundef %m)";
    CHECK(PRELUDE, {VERDICT_PROVED, signature, COPIED("")},
          {VERDICT_REFUTED, signature, COPIED("store i8 0, ptr %q")});
}

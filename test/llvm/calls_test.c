// Calls, the attributes of functions, parameters and calls, and what constants hold.
#include "support/edits.h"

Test(calls, through_pointers) {
    CHECK("declare i8 @f(i8);declare i8 @g(i8);declare i8 @many(i8, ...);"
          "@table = constant [2 x ptr] [ptr @f, ptr @g];",
          {VERDICT_PROVED, "i8 (ptr %p, i8 %x)",
           "%y = [[mul i8 %x, 2|shl i8 %x, 1]];%r = call i8 %p(i8 %y);ret i8 %r"},
          {VERDICT_UNKNOWN, "i8 (ptr %p, ptr %q)", "%r = call i8 [[%p|%q]](i8 0);ret i8 %r"},
          {VERDICT_PROVED, "i8 (ptr %p)",
           "%c = icmp eq ptr %p, @f;br i1 %c, label %a, label %b;"
           "a:;%r = call i8 [[%p|@f]](i8 0);ret i8 %r;b:;%s = call i8 %p(i8 0);ret i8 %s"},
          {VERDICT_UNKNOWN, "i8 ()",
           "%p = load ptr, ptr @table;%r = call i8 [[%p|@g]](i8 0);ret i8 %r"},
          {VERDICT_PROVED, "i1 (ptr %p)",
           "call i8 %p(i8 0);%r = [[icmp eq ptr %p, null|or i1 0, 0]];ret i1 %r"},
          {VERDICT_PROVED, "i1 ()", "%r = [[icmp eq ptr @f, @g|or i1 0, 0]];ret i1 %r"},
          {VERDICT_REFUTED, "i1 ()", "%r = [[icmp ult ptr @f, @g|or i1 0, 0]];ret i1 %r"},
          {VERDICT_PROVED, "i8 (i8 %x)",
           "%y = add i8 %x, 0;%r = call i8 (i8, ...) @many(i8 0, i8 [[%y|%x]]);ret i8 %r"},
          {VERDICT_REFUTED, "i8 (i8 %x)",
           "%r = call i8 (i8, ...) @many(i8 0[[, i8 %x|]]);ret i8 %r"});
}

#define LARGE(offset) "%v = load i8, ptr getelementptr (i8, ptr @large, i64 " offset ");"

Test(calls, constants_that_are_large_or_hold_addresses) {
    CHECK("@large = constant {[5000 x i8], i8} {[5000 x i8] zeroinitializer, i8 7};"
          "@seven = constant i8 7;@ring = constant {ptr, ptr} {ptr @ring, ptr @seven};",
          {VERDICT_PROVED, "i8 ()", LARGE("5000") "ret i8 [[%v|7]]"},
          {VERDICT_REFUTED, "i8 ()", LARGE("4999") "ret i8 [[%v|7]]"},
          {VERDICT_PROVED, "ptr ()", "%p = load ptr, ptr @ring;ret ptr [[%p|@ring]]"},
          {VERDICT_UNKNOWN, "ptr ()", "%p = load ptr, ptr @ring;ret ptr [[%p|@seven]]"});
}

#define SETS(ranges) "void (ptr [[|initializes(" ranges ")]] %p, i1 %c)"

Test(calls, initializes) {
    CHECK(
        "declare void @fill(ptr captures(none) initializes((0, 2)));",
        {VERDICT_PROVED, SETS("(0, 4)"),
         "store i16 0, ptr %p;%q = getelementptr i8, ptr %p, i64 2;load i8, ptr %p;"
         "store i16 0, ptr %q;ret void"},
        {VERDICT_PROVED, SETS("(0, 2)"), "call void @fill(ptr %p);ret void"},
        {VERDICT_UNSUPPORTED, SETS("(0, 3)"), "call void @fill(ptr %p);ret void"},
        {VERDICT_UNSUPPORTED, SETS("(0, 4)"), "store i16 0, ptr %p;ret void"},
        {VERDICT_UNSUPPORTED, SETS("(0, 1)"), "%v = load i8, ptr %p;store i8 %v, ptr %p;ret void"},
        {VERDICT_UNSUPPORTED, SETS("(0, 1)"),
         "br i1 %c, label %a, label %b;a:;store i8 0, ptr %p;br label %b;b:;ret void"});
}

#define CHOSEN "%s = select i1 %c, ptr %p, ptr %q;"

Test(calls, noalias_follows_the_pointer) {
    CHECK("declare void @take(ptr);",
          {VERDICT_PROVED, "i8 (ptr noalias %p, ptr %q, ptr noalias %r, i1 %c)",
           CHOSEN "store i8 1, ptr %r;store i8 2, ptr %s;%v = load i8, ptr %r;ret i8 [[%v|1]]"},
          {VERDICT_REFUTED, "i8 (ptr noalias %p, ptr %q, i1 %c)",
           CHOSEN "store i8 1, ptr %p;store i8 2, ptr %s;%v = load i8, ptr %p;ret i8 [[%v|1]]"},
          {VERDICT_PROVED, "i8 (ptr noalias %p, ptr %q, i1 %c)",
           CHOSEN "store i8 1, ptr %p;store i8 2, ptr %s;%v = load i8, ptr %p;"
                  "%w = select i1 %c, i8 2, i8 1;ret i8 [[%v|%w]]"},
          {VERDICT_REFUTED, "void (ptr [[|noalias]] %p, ptr %q, i1 %c)",
           CHOSEN "store i8 1, ptr %p;store i8 2, ptr %s;ret void"},
          {VERDICT_PROVED, "void (ptr noalias %p)",
           "%q = getelementptr [[i16|i8]], ptr %p, i64 [[1|2]];call void @take(ptr %q);ret void"},
          {VERDICT_UNKNOWN, "void (ptr noalias %p, ptr %q)",
           "load i8, ptr %p;load i8, ptr %q;%c = icmp eq ptr %p, %q;call void @llvm.assume(i1 %c);"
           "call void @take(ptr [[%p|%q]]);ret void"});
}

#define ASSUME(bundles) "call void @llvm.assume(i1 true) [" bundles "];"
#define LOW_BITS(mask) "%a = ptrtoint ptr %p to i8;%r = and i8 %a, " mask ";"

Test(calls, assume_bundles) {
    CHECK(
        "",
        {VERDICT_PROVED, "i8 (ptr %p)",
         ASSUME("\"align\"(ptr %p, i64 8, i8 -3)") LOW_BITS("7") "ret i8 [[%r|5]]"},
        {VERDICT_REFUTED, "i8 (ptr %p)",
         ASSUME("\"align\"(ptr %p, i64 8)") LOW_BITS("15") "ret i8 [[%r|0]]"},
        {VERDICT_PROVED, "i8 (ptr %p)",
         ASSUME("\"align\"(ptr %p, i64 6)") LOW_BITS("-1") "ret i8 [[%r|0]]"},
        {VERDICT_PROVED, "void (ptr %p)",
         "load i8, ptr %p;[[|" ASSUME("\"nonnull\"(ptr %p), \"cold\"()") "]]ret void"},
        {VERDICT_REFUTED, "void (ptr noundef %p)",
         "[[|" ASSUME("\"nonnull\"(ptr %p)") "]]ret void"},
        {VERDICT_PROVED, "void (ptr %p)",
         ASSUME("\"dereferenceable\"(ptr %p, i64 1)") "[[|load i8, ptr %p;]]ret void"},
        {VERDICT_REFUTED, "void (ptr %p)",
         ASSUME("\"dereferenceable\"(ptr %p, i64 0)") "[[|load i8, ptr %p;]]ret void"},
        {VERDICT_PROVED, "i8 (ptr %p)",
         "%v = load i8, ptr %p;" ASSUME("\"separate_storage\"(ptr %p, ptr %p)") "ret i8 [[%v|1]]"},
        {VERDICT_REFUTED, "i8 (ptr %p, ptr %q)",
         "%v = load i8, ptr %p;" ASSUME("\"separate_storage\"(ptr %p, ptr %q)") "ret i8 [[%v|1]]"},
        {VERDICT_UNSUPPORTED, "void (ptr %p)", ASSUME("\"nofree\"(ptr %p)") "ret void"});
}

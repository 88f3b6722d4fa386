// Calls, the attributes of functions, parameters and calls, and what constants hold.
#include "support/edits.h"

Test(calls, through_pointers) {
    CHECK("declare i8 @f(i8);declare i8 @g(i8);declare i8 @many(i8, ...);"
          "@table = constant [2 x ptr] [ptr @f, ptr @g];",
          {VERDICT_PROVED, "i8 (ptr %p, i8 %x)",
           "%y = [[mul i8 %x, 2|shl i8 %x, 1]];%r = call i8 %p(i8 %y);ret i8 %r"},
          {VERDICT_REFUTED, "i8 (ptr %p, ptr %q)", "%r = call i8 [[%p|%q]](i8 0);ret i8 %r"},
          {VERDICT_PROVED, "i8 (ptr %p)",
           "%c = icmp eq ptr %p, @f;br i1 %c, label %a, label %b;"
           "a:;%r = call i8 [[%p|@f]](i8 0);ret i8 %r;b:;%s = call i8 %p(i8 0);ret i8 %s"},
          {VERDICT_REFUTED, "i8 ()",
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
        {VERDICT_PROVED, "void ()",
         "%p = alloca i32;[[store i16 1, ptr %p|]];call void @fill(ptr %p);ret void"},
        {VERDICT_UNKNOWN, "void ()",
         "%p = alloca i32;[[store i32 1, ptr %p|]];call void @fill(ptr %p);ret void"},
        {VERDICT_UNKNOWN, "void (ptr %p)",
         "[[store i16 1, ptr %p|]];call void @fill(ptr %p);ret void"},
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

#define PURE "nounwind willreturn "
#define TWICE(callee, first, second)                                                               \
    "%a = call i8 " callee "(" first ");%b = [[call i8 " callee "(" second                         \
    ")|add i8 %a, 0]];ret i8 %b"
#define AROUND(between)                                                                            \
    "%a = call i8 @peek(ptr %p);" between ";%b = [[call i8 @peek(ptr %p)|add i8 %a, 0]];ret i8 %b"

Test(calls, without_effects_may_go_merge_or_move) {
    CHECK(
        "declare i8 @pure(i8) " PURE "memory(none);declare i8 @slow(i8) memory(none);"
        "declare i8 @scan(i8) memory(read);"
        "declare i8 @safe(i8) speculatable memory(none);declare void @any();"
        "declare i8 @peek(ptr captures(none)) " PURE "memory(argmem: read);",
        {VERDICT_PROVED, "void (i8 %x)", "[[call i8 @pure(i8 %x)|]];ret void"},
        {VERDICT_REFUTED, "void (i8 %x)", "[[call i8 @slow(i8 %x)|]];ret void"},
        {VERDICT_REFUTED, "void (i8 %x)", "[[|call i8 @pure(i8 %x)]];ret void"},
        {VERDICT_PROVED, "void (i8 %x)", "[[|call i8 @safe(i8 %x)]];ret void"},
        {VERDICT_PROVED, "i8 (i8 %x)", TWICE("@slow", "i8 %x", "i8 %x")},
        {VERDICT_PROVED, "i8 (i8 %x)", "%y = xor i8 %x, 0;" TWICE("@pure", "i8 %x", "i8 %y")},
        {VERDICT_REFUTED, "i8 (i8 %x, i8 %y)", TWICE("@pure", "i8 %x", "i8 %y")},
        {VERDICT_PROVED, "i8 (i8 noundef %x)",
         "%y = [[mul i8 %x, 2|add i8 %x, %x]];%r = call i8 @pure(i8 %y);ret i8 %r"},
        {VERDICT_UNKNOWN, "i8 (i8 %x)",
         "%y = [[mul i8 %x, 2|add i8 %x, %x]];%r = call i8 @pure(i8 %y);ret i8 %r"},
        {VERDICT_UNKNOWN, "i1 ()",
         "%x = freeze i8 poison;%y = call i8 @pure(i8 %x);%r = icmp eq i8 %x, %y;ret i1 [[%r|1]]"},
        {VERDICT_REFUTED, "i8 (i8 %x)",
         "[[|call void @any();]]%r = call i8 @slow(i8 %x);[[call void @any();|]]ret i8 %r"},
        {VERDICT_PROVED, "i8 (i8 %x)",
         "[[|call void @any();]]%r = call i8 @pure(i8 %x);[[call void @any();|]]ret i8 %r"},
        {VERDICT_REFUTED, "i8 (i8 %x)",
         "[[call void @any();|]]%r = call i8 @pure(i8 %x);[[|call void @any();]]ret i8 %r"},
        {VERDICT_PROVED, "i8 (ptr %p)", AROUND("call i8 @pure(i8 0)")},
        {VERDICT_PROVED, "i8 (i8 %x)", TWICE("@scan", "i8 %x", "i8 %x")},
        {VERDICT_PROVED, "i8 (ptr %p)", AROUND("%l = alloca i8;store i8 0, ptr %l")},
        {VERDICT_UNKNOWN, "i8 (ptr %p, ptr %q)", AROUND("store i8 0, ptr %q")},
        {VERDICT_UNKNOWN, "i8 (ptr %p)", AROUND("call void @any()")});
}

#define RELOAD(call) "store i8 1, ptr %p;" call ";%v = load i8, ptr %p;ret i8 [[%v|1]]"
#define OVERWRITE(call) "[[store i8 1, ptr %p|]];" call ";store i8 2, ptr %p;ret void"

Test(calls, accesses_cross_one_that_cannot_touch_them) {
    CHECK("declare void @log() nounwind nofree memory(inaccessiblemem: readwrite);"
          "declare void @throws() nofree memory(inaccessiblemem: readwrite);"
          "declare void @edit(ptr) nounwind memory(argmem: readwrite);"
          "declare void @show(ptr) nounwind memory(read, inaccessiblemem: readwrite);"
          "declare void @look(ptr readonly captures(none));declare void @take(ptr);"
          "declare void @put(ptr) nounwind memory(argmem: write);declare void @note(ptr "
          "captures(address));"
          "declare ptr @next() nounwind nofree memory(inaccessiblemem: readwrite);",
          {VERDICT_PROVED, "i8 (ptr %p)", RELOAD("call ptr @next()")},
          {VERDICT_UNKNOWN, "void (ptr %p)", OVERWRITE("call void @put(ptr %p)")},
          {VERDICT_UNKNOWN, "i8 ()",
           "%p = alloca i8;call void @note(ptr %p);" RELOAD("call void @take(ptr null)")},
          {VERDICT_PROVED, "void ()",
           "%p = alloca i8;store i8 1, ptr %p;call void @look(ptr %p);[[store i8 1, ptr %p|]];call "
           "void @look(ptr %p);ret void"},
          {VERDICT_REFUTED, "void (ptr [[|dereferenceable(1)]] %p)",
           "load i8, ptr %p;call void @take(ptr null);[[|load i8, ptr %p]];ret void"},
          {VERDICT_PROVED, "i8 (ptr %p)", RELOAD("call void @log()")},
          {VERDICT_PROVED, "i8 (ptr %p)", RELOAD("call void @show(ptr %p)")},
          {VERDICT_REFUTED, "i8 (ptr %p, ptr %q)", RELOAD("call void @edit(ptr %q)")},
          {VERDICT_PROVED, "i8 ()",
           "%p = alloca i8;%q = alloca i16;call void @take(ptr %p);" RELOAD(
               "call void @edit(ptr %q)")},
          {VERDICT_PROVED, "i8 ()", "%p = alloca i8;" RELOAD("call void @look(ptr %p)")},
          {VERDICT_REFUTED, "i8 (ptr %p)", RELOAD("call void @look(ptr %p)")},
          {VERDICT_PROVED, "i8 (ptr noalias %p, ptr %q)", RELOAD("call void @take(ptr %q)")},
          {VERDICT_UNKNOWN, "i8 (ptr noalias %p)",
           "call void @take(ptr %p);" RELOAD("call void @take(ptr null)")},
          {VERDICT_PROVED, "void (ptr %p)", OVERWRITE("call void @log()")},
          {VERDICT_REFUTED, "void (ptr %p)", OVERWRITE("call void @throws()")},
          {VERDICT_REFUTED, "void (ptr %p)", OVERWRITE("call void @show(ptr null)")},
          {VERDICT_REFUTED, "void (ptr %p)", OVERWRITE("call void @edit(ptr %p)")},
          {VERDICT_REFUTED, "void (ptr %p)", "[[store i8 1, ptr %p|]];call void @log();ret void"},
          {VERDICT_PROVED, "void (ptr dereferenceable(1) %p)",
           "call void @take(ptr null);[[|load i8, ptr %p]];ret void"},
          {VERDICT_REFUTED, "void (ptr %p)",
           "load i8, ptr %p;call void @take(ptr null);[[|load i8, ptr %p]];ret void"});
}

#define GAINS(attributes) "void (ptr %p) [[|" attributes "]]"
#define GAINS_ON(attributes) "void (ptr [[|" attributes "]] %p)"

Test(calls, an_inferred_attribute_is_proved_if_it_is_true) {
    CHECK(
        "declare void @tame(ptr readonly captures(none)) nofree nosync nocallback " PURE
        "memory(argmem: readwrite, inaccessiblemem: readwrite);declare void @take(ptr);"
        "declare void @stash(ptr readonly);@g = global ptr null;",
        {VERDICT_PROVED,
         GAINS("nofree nosync norecurse mustprogress " PURE
               "memory(argmem: read, inaccessiblemem: readwrite)"),
         "call void @tame(ptr %p);ret void"},
        {VERDICT_REFUTED, GAINS("memory(argmem: read)"), "call void @tame(ptr %p);ret void"},
        {VERDICT_REFUTED, GAINS("memory(inaccessiblemem: readwrite)"),
         "call void @tame(ptr %p);ret void"},
        {VERDICT_REFUTED, GAINS("nofree"), "call void @take(ptr %p);ret void"},
        {VERDICT_REFUTED, GAINS("nosync"), "store volatile i8 0, ptr %p;ret void"},
        {VERDICT_PROVED, GAINS("memory(argmem: write)"), "store i8 0, ptr %p;ret void"},
        {VERDICT_REFUTED, GAINS("memory(argmem: write)"), "store i8 0, ptr @g;ret void"},
        {VERDICT_REFUTED, "i8 (ptr %p) [[|memory(write)]]", "%v = load i8, ptr %p;ret i8 %v"},
        {VERDICT_PROVED, "i8 (ptr [[|writeonly]] %p)",
         "store i8 0, ptr %p;%v = load i8, ptr %p;ret i8 %v"},
        {VERDICT_PROVED, GAINS_ON("readonly captures(none)"), "call void @tame(ptr %p);ret void"},
        {VERDICT_REFUTED, GAINS_ON("readonly"), "call void @take(ptr %p);ret void"},
        {VERDICT_UNKNOWN, GAINS_ON("readonly"), "call void @stash(ptr %p);ret void"},
        {VERDICT_UNKNOWN, GAINS_ON("captures(none)"), "store ptr %p, ptr @g;ret void"},
        {VERDICT_PROVED, GAINS_ON("captures(address_is_null)"), "icmp eq ptr %p, null;ret void"},
        {VERDICT_PROVED, "ptr (ptr [[|returned captures(ret: address, provenance)]] %p)",
         "ret ptr %p"},
        {VERDICT_REFUTED, "i8 (i8 [[|returned]] %x, i8 %y)", "ret i8 %y"},
        {VERDICT_REFUTED, "void (ptr %p)", "call void @take(ptr [[|captures(none)]] %p);ret void"});
}

Test(calls, returned) {
    CHECK(
        "declare i8 @echo(i8 returned, i8);declare i8 @other(i8);",
        {VERDICT_PROVED, "i8 (i8 %x, i8 %y)", "%r = call i8 @echo(i8 %x, i8 %y);ret i8 [[%r|%x]]"},
        {VERDICT_REFUTED, "i8 (i8 %x, i8 %y)", "%r = call i8 @echo(i8 %x, i8 %y);ret i8 [[%r|%y]]"},
        {VERDICT_REFUTED, "void (i8 %x)", "call i8 @other(i8 [[|returned]] %x);ret void"});
}

Test(calls, memory_that_a_parameter_brings) {
    CHECK("declare void @copy(ptr byval(i16));declare void @any();",
          {VERDICT_PROVED, "void (ptr byval(i8) %p)", "[[store i8 1, ptr %p|]];ret void"},
          {VERDICT_PROVED, "i8 (ptr byval(i8) %p, ptr %q)",
           RELOAD("store i8 2, ptr %q;call void @any()")},
          {VERDICT_REFUTED, "i8 (ptr byval(i8) %p)", "%v = load i8, ptr %p;ret i8 [[%v|undef]]"},
          {VERDICT_UNSUPPORTED, "void (ptr byval([[i8|i16]]) %p)", "ret void"},
          {VERDICT_PROVED, "void (ptr %p)",
           "%l = alloca i16;call void @llvm.memcpy(ptr %l, ptr %p, i64 2, i1 0);"
           "call void @copy(ptr byval(i16) [[%l|%p]]);ret void"},
          {VERDICT_REFUTED, "void ()",
           "%l = alloca i16;store i16 [[1|2]], ptr %l;call void @copy(ptr byval(i16) %l);ret void"},
          {VERDICT_PROVED, "void (ptr sret(i32) %p)", "[[|load i32, ptr %p]];ret void"},
          {VERDICT_REFUTED, "void (ptr sret(i16) %p)", "[[|load i32, ptr %p, align 1]];ret void"},
          {VERDICT_PROVED, "void (ptr writable dereferenceable(1) %p)",
           "%v = load i8, ptr %p;[[|store i8 %v, ptr %p]];ret void"},
          {VERDICT_REFUTED, "void (ptr dereferenceable(1) %p)",
           "%v = load i8, ptr %p;[[|store i8 %v, ptr %p]];ret void"},
          {VERDICT_UNKNOWN, "void (ptr writable dereferenceable([[1|2]]) %p)",
           "load i16, ptr %p, align 1;ret void"},
          {VERDICT_PROVED, "void (ptr dead_on_return %p)", "[[store i8 1, ptr %p|]];ret void"},
          {VERDICT_REFUTED, "void (ptr dead_on_unwind %p)", "[[store i8 1, ptr %p|]];ret void"},
          {VERDICT_UNKNOWN, "void (ptr [[|dead_on_return]] %p)",
           "call void @copy(ptr byval(i16) %p);ret void"});
}

#define MALLOC "%p = call ptr @malloc(i64 4);"
#define FREE "call void @free(ptr %p);"

Test(calls, allocators) {
    CHECK(
        "declare ptr @malloc(i64);declare ptr @calloc(i64, i64);declare void @free(ptr);"
        "declare ptr @realloc(ptr, i64);declare void @any();declare ptr @pool(i32) allocsize(0);",
        {VERDICT_PROVED, "i8 ()",
         "[[" MALLOC "store i8 1, ptr %p;%v = load i8, ptr %p;" FREE "|]]ret i8 [[%v|1]]"},
        {VERDICT_UNKNOWN, "i8 ()",
         "[[" MALLOC "store i8 1, ptr %p;%v = load i8, ptr %p;" FREE "|]]ret i8 [[%v|2]]"},
        {VERDICT_PROVED, "i8 ()", MALLOC RELOAD("call void @any()")},
        {VERDICT_PROVED, "i8 ()",
         "%p = call ptr @calloc(i64 2, i64 2);%v = load i8, ptr %p;ret i8 [[%v|0]]"},
        {VERDICT_REFUTED, "i8 ()",
         "%p = call ptr @calloc(i64 2, i64 2);%v = load i8, ptr %p;ret i8 [[%v|undef]]"},
        {VERDICT_PROVED, "i8 ()", MALLOC "%v = load i8, ptr %p;ret i8 [[%v|undef]]"},
        {VERDICT_PROVED, "[[|noalias]] ptr ()",
         "%p = call [[|dereferenceable_or_null(4)]] ptr @malloc(i64 4);ret ptr %p"},
        {VERDICT_REFUTED, "ptr ()",
         "%p = call [[|dereferenceable_or_null(5)]] ptr @malloc(i64 4);ret ptr %p"},
        {VERDICT_REFUTED, "ptr ()", "%p = call [[|nonnull]] ptr @malloc(i64 4);ret ptr %p"},
        {VERDICT_UNKNOWN, "[[|noalias]] ptr (ptr %p)", "ret ptr %p"},
        {VERDICT_PROVED, "ptr (ptr %q)",
         "%p = call [[|dereferenceable_or_null(9)]] ptr @realloc(ptr %q, i64 9);ret ptr %p"},
        {VERDICT_PROVED, "ptr ()",
         "%p = call [[|dereferenceable_or_null(9)]] ptr @pool(i32 9);ret ptr %p"},
        {VERDICT_PROVED, "void (ptr %p)", "[[store i8 1, ptr %p|]];" FREE "ret void"},
        {VERDICT_REFUTED, "void (ptr %p)", "load i8, ptr %p;" FREE "[[|load i8, ptr %p]];ret void"},
        {VERDICT_PROVED, "void ()", "[[call void @free(ptr null)|]];ret void"});
}

#define COMPARE(name) "call i32 @" name "(ptr %p, ptr %q, i64 1)"
#define BYTES "%a = load i8, ptr %p, !noundef !{};%b = load i8, ptr %q, !noundef !{};"

Test(calls, of_the_library) {
    CHECK("target triple = \"x86_64-linux-gnu\";declare i32 @abs(i32);declare i32 "
          "@ffs(i32);declare float @floorf(float);"
          "declare i32 @isdigit(i32);declare i64 @strlen(ptr);declare i32 @memcmp(ptr, ptr, i64);"
          "@word = constant [5 x i8] c\"word\\00\";",
          {VERDICT_PROVED, "i32 (i32 %x)",
           "%r = call i32 [[@abs(i32 %x)|@llvm.abs(i32 %x, i1 1)]];ret i32 %r"},
          {VERDICT_UNKNOWN, "i32 (i32 %x)",
           "%r = call i32 [[@abs(i32 %x) nobuiltin|@llvm.abs(i32 %x, i1 1)]];ret i32 %r"},
          {VERDICT_PROVED, "i32 ()", "%r = call i32 @ffs(i32 12);ret i32 [[%r|3]]"},
          {VERDICT_REFUTED, "i32 ()", "%r = call i32 @ffs(i32 0);ret i32 [[%r|33]]"},
          {VERDICT_PROVED, "float (float %x)",
           "%r = call float [[@floorf|@llvm.floor]](float %x);ret float %r"},
          {VERDICT_REFUTED, "float (float %x)",
           "%r = call float [[@floorf|@llvm.trunc]](float %x);ret float %r"},
          {VERDICT_PROVED, "void (ptr %p)",
           "call i64 @strlen(ptr [[|nonnull dereferenceable(1)]] %p);ret void"},
          {VERDICT_UNKNOWN, "void (ptr %p, ptr %q, i64 %n)",
           "call i32 @memcmp(ptr [[|dereferenceable(1)]] %p, ptr %q, i64 %n);ret void"},
          {VERDICT_PROVED, "i32 ()", "%r = call i32 @isdigit(i32 58);ret i32 [[%r|0]]"},
          {VERDICT_PROVED, "i64 ()",
           "%r = call i64 @strlen(ptr getelementptr (i8, ptr @word, i64 1));ret i64 [[%r|3]]"},
          {VERDICT_REFUTED, "i64 ()", "%r = call i64 @strlen(ptr @word);ret i64 [[%r|5]]"},
          {VERDICT_PROVED, "i32 (ptr %p, ptr %q)",
           BYTES "%r = [[" COMPARE("memcmp") "|call i32 @llvm.ucmp(i8 %a, i8 %b)]];ret i32 %r"},
          {VERDICT_REFUTED, "i32 (ptr %p, ptr %q)",
           BYTES "%r = [[" COMPARE("memcmp") "|call i32 @llvm.scmp(i8 %a, i8 %b)]];ret i32 %r"},
          {VERDICT_PROVED, "i64 (ptr [[|readonly captures(none)]] %p) [[|memory(argmem: read)]]",
           "%r = call i64 @strlen(ptr %p);ret i64 %r"});
}

Test(calls, null_and_globals_that_may_be_null) {
    CHECK("@weak = extern_weak global i8;declare extern_weak void @hook();@text = constant i8 "
          "1;declare void @take(ptr, i8);",
          {VERDICT_REFUTED, "void () null_pointer_is_valid",
           "load i8, ptr null;[[ret void|unreachable]]"},
          {VERDICT_REFUTED, "i1 (ptr %p) null_pointer_is_valid",
           "load i8, ptr %p;%r = icmp eq ptr %p, null;ret i1 [[%r|0]]"},
          {VERDICT_PROVED, "void ()", "load i8, ptr null;[[ret void|unreachable]]"},
          {VERDICT_PROVED, "i8 () null_pointer_is_valid",
           "store i8 1, ptr null;%v = load i8, ptr null;ret i8 [[%v|1]]"},
          {VERDICT_REFUTED, "i1 ()", "%r = icmp eq ptr @hook, null;ret i1 [[%r|0]]"},
          {VERDICT_PROVED, "i1 ()",
           "load i8, ptr @weak;%r = icmp eq ptr @weak, null;ret i1 [[%r|0]]"},
          {VERDICT_REFUTED, "void ()", "call void @take(ptr @text, i8 [[1|2]]);ret void"});
}

// Loops. Each pair that is proved, for any number of trips, has a near miss beside it.
#include "support/edits.h"

#define PRELUDE                                                                                    \
    "declare i1 @more();declare void @use(i8);declare void @flag(i1);declare void @real(float);"   \
    "!0 = distinct !{!0, !1};!1 = !{!\"llvm.loop.mustprogress\"};"                                 \
    "!2 = !{!\"root\"};!3 = !{!\"a\", !2, i64 0};!4 = !{!\"b\", !2, i64 0};"                       \
    "!5 = !{!3, !3, i64 0};!6 = !{!4, !4, i64 0};"

#define TESTED(test) "e:;" COUNTED("%k = icmp " test ";call void @flag(i1 [[%k|true]])") "ret void"
#define STEPPED(step)                                                                              \
    "e:;" REPEATED("%i = phi i8 [0, %e], [%j, %l];%j = add i8 %i, " step ";%k = and i8 %i, 3;"     \
                   "call void @use(i8 [[%k|0]])") "ret void"

Test(loops, invariants_hold_in_every_trip) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (i8 noundef %n)", TESTED("sge i8 %i, 0")},
          {VERDICT_REFUTED, "void (i8 noundef %n)", TESTED("slt i8 %i, 1")},
          {VERDICT_PROVED, "void ()", STEPPED("4")}, {VERDICT_REFUTED, "void ()", STEPPED("2")});
}

#define LIMITED(before, within)                                                                    \
    "e:;" before ";br label %l;l:;" within ";%i = phi i8 [0, %e], [%j, %b];"                       \
    "%m = call i8 @llvm.smax.i8(i8 0, i8 %n);%k = icmp sle i8 %i, %m;"                             \
    "call void @flag(i1 [[%k|true]]);%c = icmp slt i8 %i, %n;br i1 %c, label %b, label %o;"        \
    "b:;%j = add i8 %i, 1;br label %l;o:;ret void"

Test(loops, a_limit_that_moves_bounds_no_counter) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (i8 noundef %x)", LIMITED("%n = xor i8 %x, 9", "")},
          {VERDICT_REFUTED, "void ()", LIMITED("", "%n = phi i8 [9, %e], [0, %b]")});
}

#define WIDENED(flag)                                                                              \
    "e:;" REPEATED("%i = phi [[i8|i64]] [126, %e], [%j, %l];[[%w = sext i8 %i to i64|]];"          \
                   "%q = getelementptr i8, ptr %p, i64 [[%w|%i]];store i8 0, ptr %q;"              \
                   "%j = add " flag " [[i8|i64]] %i, 1") "ret void"
#define NARROWED(operation)                                                                        \
    "e:;" REPEATED("%s = phi [[i16|i8]] [-2, %e], [%t, %l];%t = " operation                        \
                   " [[i16|i8]] %s, 1") "[[%r = trunc i16 %t to i8;ret i8 %r|ret i8 %t]]"

Test(loops, counters_change_width) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (ptr %p)", WIDENED("nsw")},
          {VERDICT_REFUTED, "void (ptr %p)", WIDENED("")},
          {VERDICT_PROVED, "i8 ()", NARROWED("add")}, {VERDICT_REFUTED, "i8 ()", NARROWED("lshr")});
}

#define SWAPPING(result)                                                                           \
    "e:;" REPEATED("%a = phi i8 [ [[%x|%y]], %e], [%b, %l];%b = phi i8 [ [[%y|%x]], %e], [%a, "    \
                   "%l]") "ret i8 " result
#define SHIFTED(step)                                                                              \
    "e:;" REPEATED("%i = phi i8 [ [[0|1]], %e], [%j, %l];%j = add i8 %i, " step ";"                \
                   "call void @use(i8 [[%j|%i]])") "ret void"

Test(loops, phis_are_paired_by_their_values_and_not_their_names) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 (i8 %x, i8 %y)", SWAPPING("[[%a|%b]]")},
          {VERDICT_REFUTED, "i8 (i8 %x, i8 %y)", SWAPPING("%a")},
          {VERDICT_PROVED, "void ()", SHIFTED("1")},
          {VERDICT_REFUTED, "void ()", SHIFTED("[[1|2]]")});
}

#define STARTED(first)                                                                             \
    "e:;" REPEATED("%a = phi i8 [ " first ", %e], [1, %l];call void @use(i8 %a)") "ret void"
#define DOUBLED(doubling)                                                                          \
    "e:;" REPEATED("%a = phi i8 [1, %e], [undef, %l];%d = " doubling                               \
                   ";call void @use(i8 %d)") "ret void"

Test(loops, a_phi_may_be_undef) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void ()", STARTED("[[undef|7]]")},
          {VERDICT_REFUTED, "void ()", STARTED("[[7|undef]]")},
          {VERDICT_REFUTED, "void ()", STARTED("[[undef|poison]]")},
          {VERDICT_PROVED, "void ()", DOUBLED("[[add i8 %a, %a|shl i8 %a, 1]]")},
          {VERDICT_REFUTED, "void ()", DOUBLED("[[shl i8 %a, 1|add i8 %a, %a]]")});
}

// Each use sees all zeros or all ones.
#define TOGETHER "%w = select i1 undef, i16 0, i16 -1;%b = bitcast i16 %w to <2 x i8>;"
#define MIXED(vector)                                                                              \
    "%s = shufflevector <2 x i8> " vector ", <2 x i8> " vector ", <2 x i32> <i32 0, i32 3>;"

Test(loops, lanes_that_are_undef_together_stay_so) {
    CHECK(PRELUDE,
          {VERDICT_PROVED, "<2 x i8> (ptr %p)",
           TOGETHER "store i8 0, ptr %p;" MIXED("%b") "ret <2 x i8> [[%s|%b]]"},
          {VERDICT_REFUTED, "<2 x i8> (ptr %p)",
           TOGETHER "store i8 0, ptr %p;" MIXED("%b") "ret <2 x i8> [[%b|%s]]"},
          {VERDICT_REFUTED, "<2 x i8> ()",
           "e:;" TOGETHER REPEATED("%v = phi <2 x i8> [%b, %e], [%v, %l]")
               MIXED("%v") "ret <2 x i8> [[%v|%s]]"});
}

#define CARRIED(first)                                                                             \
    "e:;%u = " first                                                                               \
    ";" REPEATED("%a = phi i8 [%u, %e], [%a, %l];"                                                 \
                 "%d = [[shl i8 %a, 1|add i8 %a, %a]];call void @use(i8 %d)") "ret void"

Test(loops, undef_may_come_from_a_constant_where_no_input_is) {
    const Edit edits[] = {{VERDICT_PROVED, "void (i8 %x)", CARRIED("xor i8 %x, 1")},
                          {VERDICT_REFUTED, "void ()", CARRIED("load i8, ptr @g")}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) text = edit_text(PRELUDE "@g = constant i8 undef;", &edits[i]);
        cr_expect_eq(verdict_of_pair(text->str, UNDEF_NEVER), edits[i].verdict, "%s", text->str);
    }
}

#define HOISTED(instruction, use) "e:;[[|" instruction "]];" REPEATED("[[" instruction "|]];" use)
#define SUNK(instruction, use) "e:;[[" instruction "|]];" REPEATED("[[|" instruction "]];" use)
#define FREEZE "%f = freeze i8 %x"
#define QUOTIENT "%f = fdiv float %x, 0.0"

Test(loops, a_choice_may_be_made_less_often_but_not_more) {
    CHECK(PRELUDE,
          {VERDICT_PROVED, "void (i8 %x)", HOISTED(FREEZE, "call void @use(i8 %f)") "ret void"},
          {VERDICT_REFUTED, "void (i8 %x)", SUNK(FREEZE, "call void @use(i8 %f)") "ret void"},
          {VERDICT_PROVED, "void (float noundef %x)",
           HOISTED(QUOTIENT, "call void @real(float %f)") "ret void"},
          {VERDICT_REFUTED, "void (float noundef %x)",
           SUNK(QUOTIENT, "call void @real(float %f)") "ret void"},
          {VERDICT_REFUTED, "void ()",
           "e:;[[%f = freeze i8 poison|]];" REPEATED(
               "%i = phi i8 [0, %e], [%j, %l];[[|%f = freeze i8 %i]];call void @use(i8 %f);"
               "%j = add i8 %i, 1") "ret void"});
}

#define TWICE(second)                                                                              \
    "e:;" REPEATED(FREEZE ";%g = freeze i8 %x;call void @use(i8 %f);call void @use(i8 " second     \
                          ")") "ret void"
#define GUARDED(divisor)                                                                           \
    "e:;[[br label %o|%f = freeze i1 %x;br i1 %f, label %t, label %o;t:;"                          \
    "%z = zext i1 " divisor " to i8;%d = udiv i8 1, %z;br label %o]];o:;ret void"

Test(loops, the_source_makes_none_of_the_choices_of_the_target) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (i8 %x)", TWICE("[[%g|%f]]")},
          {VERDICT_REFUTED, "void (i8 %x)", TWICE("[[%f|%g]]")},
          {VERDICT_PROVED, "void (i1 %x)", GUARDED("%f")},
          {VERDICT_REFUTED, "void (i1 %x)", GUARDED("%x")});
}

#define PURE "declare noundef i8 @pure(i8) memory(none) nounwind willreturn;"
#define EVALUATION "%f = call i8 @pure(i8 %x)"
#define REPEATED_CALL                                                                              \
    EVALUATION ";[[|%g = call i8 @pure(i8 %x)]];%d = sub i8 %f, [[%f|%g]];ret i8 %d"

Test(loops, a_call_without_effects_may_see_undef_anew) {
    const char *const sunk = SUNK(EVALUATION, "call void @use(i8 %f)") "ret void";
    CHECK(PRELUDE PURE, {VERDICT_PROVED, "void (i8 noundef %x)", sunk},
          {VERDICT_UNKNOWN, "void (i8 %x)", sunk},
          {VERDICT_PROVED, "i8 (i8 noundef %x)", REPEATED_CALL},
          {VERDICT_UNKNOWN, "i8 (i8 %x)", REPEATED_CALL});
}

#define ACCUMULATED(flag)                                                                          \
    "e:;" REPEATED("%s = phi float [0.0, %e], [%t, %l];call void @real(float %s);"                 \
                   "%d = fadd afn float %s, %x;%t = fadd " flag " float %s, %x") "ret void"

Test(loops, no_licence_to_approximate_gets_into_the_next_trip) {
    const char *const signature = "void (float noundef %x)";
    CHECK(PRELUDE, {VERDICT_PROVED, signature, ACCUMULATED("[[reassoc|]]")},
          {VERDICT_UNSUPPORTED, signature, ACCUMULATED("[[|reassoc]]")},
          {VERDICT_UNSUPPORTED, signature, ACCUMULATED("[[|afn]]")});
}

#define DIVISION "%d = udiv i8 1, %x"

Test(loops, undefined_behaviour_does_not_move_before_what_may_not_end) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 (i8 %x)", HOISTED(DIVISION, "") "ret i8 %d"},
          {VERDICT_REFUTED, "i8 (i8 %x)",
           "e:;[[|" DIVISION "]];" REPEATED("") "[[" DIVISION "|]];ret i8 %d"},
          {VERDICT_REFUTED, "i8 (i8 %x, i1 %c)",
           "e:;[[|" DIVISION "]];br label %l;l:;br i1 %c, label %l, label %o;o:;[[" DIVISION
           "|]];ret i8 %d"});
}

#define SPINNING(mark) "e:;br label %l;l:;br i1 %c, label %l, label %o" mark ";o:;ret void"

Test(loops, only_the_source_may_promise_progress) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (i1 %c) [[mustprogress|]]", SPINNING("")},
          {VERDICT_REFUTED, "void (i1 %c) [[|mustprogress]]", SPINNING("")},
          {VERDICT_PROVED, "void (i1 %c) [[mustprogress|]]", SPINNING("[[|, !llvm.loop !0]]")},
          {VERDICT_REFUTED, "void (i1 %c)", SPINNING("[[|, !llvm.loop !0]]")},
          {VERDICT_PROVED, "void (i1 %c) mustprogress [[|willreturn]]", SPINNING("")},
          {VERDICT_REFUTED, "void (i1 %c) [[|willreturn]]", SPINNING("")},
          {VERDICT_REFUTED, "void () mustprogress [[|willreturn]]", "e:;" REPEATED("") "ret void"});
}

#define DELETED "e:;br label [[%l;l:;br i1 %c, label %l, label %o|%o]];o:;ret void"

Test(loops, an_endless_one_stays_unless_it_is_undefined) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (i1 %c) mustprogress", DELETED},
          {VERDICT_REFUTED, "void (i1 %c)", DELETED},
          {VERDICT_PROVED, "void () mustprogress", "e:;[[br label %l;l:;br label %l|unreachable]]"},
          {VERDICT_REFUTED, "void ()", "e:;[[br label %l;l:;br label %l|unreachable]]"},
          {VERDICT_REFUTED, "void () mustprogress",
           "e:;br label %l;l:;call void @use(i8 0);[[br label %l|unreachable]]"});
}

#define NESTED(leaves_to)                                                                          \
    "e:;br label %h;h:;%a = phi i8 [0, %e], [%k, %m];br label %l;"                                 \
    "l:;%i = phi i8 [%a, %h], [%k, %b];%k = [[add i8 %i, 1|sub i8 %i, -1]];"                       \
    "%c = call i1 @more();br i1 %c, label %b, label %m;"                                           \
    "b:;%d = icmp eq i8 %k, %n;br i1 %d, label " leaves_to ", label %l;"                           \
    "m:;%f = call i1 @more();br i1 %f, label %h, label %o;o:;ret i8 %k"

Test(loops, nest_and_have_several_exits) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 (i8 noundef %n)", NESTED("%o")},
          {VERDICT_REFUTED, "i8 (i8 noundef %n)", NESTED("[[%o|%m]]")},
          {VERDICT_UNSUPPORTED, "void (i1 %c)",
           "e:;br i1 %c, label %a, label %b;a:;br label %b;b:;br label %a"});
}

#define LOAD_AND_STORE(load_tag, store_tag)                                                        \
    "e:;[[|%v = load i8, ptr %p" load_tag                                                          \
    "]];" COUNTED("[[%v = load i8, ptr %p" load_tag                                                \
                  "|]];%w = add i8 %v, 1;store i8 %w, ptr %q" store_tag) "ret void"

Test(loops, a_load_is_hoisted_only_past_stores_that_are_apart) {
    const char *const plain = "void (ptr %p, ptr %q, i8 noundef %n)";
    CHECK(PRELUDE, {VERDICT_REFUTED, plain, LOAD_AND_STORE("", "")},
          {VERDICT_PROVED, plain, LOAD_AND_STORE(", !tbaa !5", ", !tbaa !6")},
          {VERDICT_REFUTED, plain, LOAD_AND_STORE(", !tbaa !5", ", !tbaa !5")},
          {VERDICT_PROVED, "void (ptr noalias %p, ptr %q, i8 noundef %n)", LOAD_AND_STORE("", "")},
          {VERDICT_REFUTED, "void (ptr [[|noalias]] %p, ptr %q, i8 noundef %n)",
           LOAD_AND_STORE("", "")},
          {VERDICT_REFUTED, "void (ptr %p)",
           HOISTED("%v = load i8, ptr %p", "call void @use(i8 %v)") "ret void"});
}

// The store of one trip meets the load of the next, and never that of its own.
#define CHAINED(tag)                                                                               \
    "e:;" COUNTED("%a = getelementptr i8, ptr %p, i8 %i;%b = getelementptr i8, ptr %a, i8 1;"      \
                  "%v = load i8, ptr %a, !tbaa !5;store i8 %v, ptr %b" tag) "ret void"

Test(loops, tags_hold_from_trip_to_trip) {
    CHECK(PRELUDE, {VERDICT_PROVED, "void (ptr %p, i8 noundef %n)", CHAINED("[[, !tbaa !6|]]")},
          {VERDICT_REFUTED, "void (ptr %p, i8 noundef %n)", CHAINED("[[|, !tbaa !6]]")});
}

#define STORE "store i8 1, ptr %p"

Test(loops, a_store_moves_only_where_nothing_sees_it) {
    const char *const signature = "void (ptr %p, i8 noundef %n)";
    CHECK(PRELUDE,
          {VERDICT_PROVED, signature, "e:;" COUNTED("[[store i8 %i, ptr %p|]];" STORE) "ret void"},
          {VERDICT_REFUTED, signature, "e:;" COUNTED(STORE ";[[store i8 %i, ptr %p|]]") "ret void"},
          {VERDICT_REFUTED, signature, HOISTED(STORE, "") "ret void"},
          {VERDICT_REFUTED, signature, "e:;" REPEATED("[[" STORE "|]]") "[[|" STORE "]];ret void"},
          {VERDICT_REFUTED, signature,
           "e:;%v = load i8, ptr %p;" COUNTED("[[|store i8 %v, ptr %p]]") "ret void"});
}

// ---- The command line

TestSuite(loop_bounds, .init = enter_scratch, .fini = leave_scratch);

static void put_pair(const char *signature, const char *body) {
    g_autoptr(GString) text = edit_text(PRELUDE, &(Edit){.signature = signature, .body = body});
    put_file("pair.ll", text->str);
}

Test(loop_bounds, a_late_difference_needs_a_higher_bound) {
    put_pair("i8 (i8 noundef %n)",
             "e:;" COUNTED("") "%k = call i8 @llvm.smin.i8(i8 %i, i8 11);ret i8 [[%i|%k]]");
    g_auto(Output) near = FOLDRY("verify", "--unroll", "3", "pair.ll");
    assert_contains(near.out, "unknown");
    assert_contains(near.out, "more than 3 times");
    g_auto(Output) far = FOLDRY("verify", "--unroll", "16", "pair.ll");
    assert_contains(far.out, "refuted");
    g_auto(Output) none = FOLDRY("verify", "--unroll", "0", "pair.ll");
    assert_contains(none.err, "--unroll takes a number");
}

#define SUMMED(sum)                                                                                \
    "e:;[[%n = add i8 2, 2;" COUNTED(                                                              \
        "%s = phi i8 [0, %e], [%t, %l];%t = add i8 %s, %i") "ret i8 %t|ret i8 " sum "]]"

Test(loop_bounds, a_loop_that_ends_within_the_bound_is_decided) {
    CHECK(PRELUDE, {VERDICT_PROVED, "i8 ()", SUMMED("6")}, {VERDICT_REFUTED, "i8 ()", SUMMED("7")});
}

Test(loop_bounds, one_function_can_be_picked) {
    put_file("before.ll", "define i8 @good() { ret i8 1 }\ndefine i8 @bad() { ret i8 1 }\n");
    put_file("after.ll", "define i8 @good() { ret i8 1 }\ndefine i8 @bad() { ret i8 2 }\n");
    g_auto(Output) good = FOLDRY("audit", "before.ll", "--after", "after.ll", "--function", "good");
    cr_assert_eq(good.status, 0, "%s%s", good.out, good.err);
    g_auto(Output) bad = FOLDRY("audit", "before.ll", "--after", "after.ll", "--function", "bad");
    assert_contains(bad.out, "bad: refuted");
    g_auto(Output) other =
        FOLDRY("audit", "before.ll", "--after", "after.ll", "--function", "ugly");
    assert_contains(other.err, "nothing to check is called 'ugly'");
}

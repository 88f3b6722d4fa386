#include "support/support.h"

TestSuite(instructions, .init = enter_scratch, .fini = leave_scratch);

#define SHA3 "--instructions=" SOURCE_DIR "/examples/sha3.target"
#define HEADER "Format: foldry-target 3\nTarget: aarch64\n"
#define TRIPLE "target triple = \"aarch64-unknown-linux-gnu\"\n"
#define V "<4 x i32>"
#define WITH_SHA3 "\"target-features\"=\"+neon,+sha3\""
#define TWO_XORS(name)                                                                             \
    "define " V " @" name "(" V " %a, " V " %b, " V " %c) " WITH_SHA3 " {\n%t = xor " V            \
    " %a, %b\n%r = xor " V " %t, %c\nret " V " %r\n}\n"

static const char EOR3_RULE[] = RULES_HEADER("aarch64") "Name: three\nTypes: " V "\n"
                                                        "%t = xor %a, %b\n%r = xor %t, %c\n=>\n"
                                                        "%r = sha3.eor3 %a, %b, %c\n";

static void expect_output(Output output, int status, const char *part) {
    cr_expect_eq(output.status, status, "%s%s", output.out, output.err);
    cr_expect(strstr(output.out, part) || strstr(output.err, part), "no '%s' in:\n%s%s", part,
              output.out, output.err);
    output_clear(&output);
}

Test(instructions, lists_every_record_of_a_target) {
    g_auto(Output) output = FOLDRY("instructions", "--target=hexagon", "--json");
    g_autoptr(json_t) lines = json_lines(output.out);
    const Target *target = target_named("hexagon", NULL);
    cr_assert_eq(json_array_size(lines), target->callees.count);
    for (uint32_t i = 0; i < target->callees.count; i++) {
        cr_assert_str_eq(json_field(lines, i, "name"), target->records[i].signature.name);
        assert_contains(json_field(lines, i, "meaning"), "%r = ");
    }
}

Test(instructions, gives_syntax_meaning_needs_and_cost) {
    expect_output(FOLDRY("instructions", "neon.udot", "--json"), 0, "[\"neon\", \"dotprod\"]");
    expect_output(FOLDRY("instructions", "neon.fab*"), 0,
                  "Needs: neon\nNeeds at <8 x i16>: fullfp16\nNeeds at <4 x i16>: fullfp16\n"
                  "Cost: 1\nOperands: %a\n  %r = fabs %a\n");
    expect_output(FOLDRY("instructions", "neon.shll"), 0, "#8\nSyntax i16: shll %r, %a, #16\n");
    expect_output(FOLDRY("instructions", SHA3, "sha3.rax1"), 0, "Syntax: rax1 %r, %a, %b\n");
    expect_output(FOLDRY("instructions", "sha3.rax1"), 2, "no instruction is named 'sha3.rax1'");
}

Test(instructions, verify_reads_the_intrinsic_of_a_users_record) {
    put_file("a.ll",
             TRIPLE TWO_XORS("src") "define " V " @tgt(" V " %a, " V " %b, " V " %c) " WITH_SHA3
                                    " {\n%r = call " V " @llvm.aarch64.crypto.eor3u.v4i32(" V
                                    " %c, " V " %a, " V " %b)\nret " V " %r\n}\n");
    expect_output(FOLDRY("verify", "a.ll"), 3, "unsupported");
    expect_output(FOLDRY("verify", "a.ll", SHA3), 0, "proved");
}

Test(instructions, audit_reads_the_assembly_of_a_users_record) {
    put_file("a.ll", TRIPLE TWO_XORS("f"));
    put_file("wrong.s", "f:\neor3 v0.16b, v0.16b, v1.16b, v1.16b\nret\n");
    expect_output(FOLDRY("audit", "--codegen", "a.ll"), 3, "eor3");
    expect_output(FOLDRY("audit", "--codegen", "a.ll", SHA3), 0, "1 proved");
    expect_output(FOLDRY("audit", "--codegen", "a.ll", "--asm=wrong.s", SHA3), 1,
                  "confirmed under QEMU");
}

Test(instructions, rules_use_a_users_record) {
    put_file("a.ll", TRIPLE TWO_XORS("f"));
    put_file("a.rules", EOR3_RULE);
    expect_output(FOLDRY("verify", "a.rules"), 2, "unknown operation 'sha3.eor3'");
    expect_output(FOLDRY("verify", "a.rules", SHA3), 0, "1 proved");
    expect_output(FOLDRY("emit", "a.rules", SHA3, "-o", "-"), 0, "sha3.eor3");
    expect_output(FOLDRY("rewrite", "a.ll", "--rules=a.rules", SHA3, "-o", "-"), 0,
                  "@llvm.aarch64.crypto.eor3u.v4i32(");
    expect_output(FOLDRY("compile", "a.ll", "--rules=a.rules", SHA3, "-o", "-"), 0, "eor3\t");
}

Test(instructions, the_search_finds_a_users_record) {
    put_file("a.ll", TRIPLE TWO_XORS("f"));
    expect_output(FOLDRY("superopt", "a.ll", "--fresh", SHA3), 0, "@llvm.aarch64.crypto.eor3u");
}

#define CLEARING(pre)                                                                              \
    HEADER "Instruction: my.clear\nTypes: neon\nPre: " pre "\nOperands: %a, C1\n"                  \
           "%down = lshr %a, C1\n%r = shl %down, C1\n"

Test(instructions, the_search_takes_only_the_immediates_that_a_record_allows) {
    put_file("a.ll", TRIPLE "define " V " @f(" V " %a) {\n%r = lshr " V " %a, splat (i32 3)\nret " V
                            " %r\n}\n");
    put_file("far.target", CLEARING("C1 u> 8"));
    put_file("near.target", CLEARING("C1 u> 2 && C1 u< 8"));
    expect_output(FOLDRY("superopt", "a.ll", "--fresh", "--instructions=far.target"), 0,
                  "my.clear #16 #29 #31,");
    expect_output(FOLDRY("superopt", "a.ll", "--fresh", "--instructions=near.target"), 0,
                  "my.clear #3,");
}

#define MINE(operation)                                                                            \
    HEADER "Instruction: my.op\nTypes: neon\nOperands: %a, %b\n%r = " operation "\n"

Test(instructions, a_proof_is_remembered_only_for_the_same_records) {
    put_file("a.rules", RULES_HEADER("aarch64") "Name: n\nTypes: " V "\n%n = sub 0, %b\n"
                                                "%r = add %a, %n\n=>\n%r = my.op %a, %b\n");
    put_file("a.target", MINE("sub %a, %b"));
    expect_output(FOLDRY("emit", "a.rules", "--instructions=a.target", "-o", "-"), 0, "my.op");
    expect_output(
        FOLDRY("emit", "a.rules", "--instructions=a.target", "--timeout=1e-12", "-o", "-"), 0,
        "my.op");
    put_file("a.target", MINE("sub %b, %a"));
    expect_output(FOLDRY("emit", "a.rules", "--instructions=a.target", "-o", "-"), 1, "refuted");
    // The shipped rules call none of them.
    expect_output(FOLDRY("emit", SOURCE_DIR "/rules", "--instructions=a.target", "--timeout=1e-12",
                         "-o", "out.c"),
                  0, "foldry_aarch64_tables");
}

Test(instructions, a_file_may_call_the_records_of_the_one_before) {
    put_file("a.target", HEADER "Instruction: my.twice\nTypes: " V "\nOperands: %a, %b\n"
                                "%r = xor %a, %b\nSpelling:\n%r = sha3.eor3 %a, %b, 0\n");
    expect_output(FOLDRY("instructions", SHA3, "--instructions=a.target", "my.*"), 0, "my.twice");
    expect_output(FOLDRY("instructions", "--instructions=a.target"), 2, "a.target:8: unknown");
}

#define RECORD(keys, meaning) HEADER "Instruction: my.op\nTypes: " V "\n" keys meaning
#define HVX_RECORD "Format: foldry-target 4\nTarget: hexagon\nInstruction: my.op\nTypes: hvx i8\n"
#define SUM "Operands: %a, %b\n%r = add %a, %b\n"

Test(instructions, a_bad_record_gets_its_file_line_and_cause) {
    static const char *const CASES[][2] = {
        {"", "1: the file is empty"},
        {"Format: foldry-target 3\nInstruction: my.op\n", "1: a 'Target:' line is missing"},
        {"Format: foldry-target 3\nTarget: generic\n", "2: 'generic' is no machine"},
        {HEADER, "1: expected 1 to"},
        {HEADER "Cpu: apple-m1\n", "3: a file of instructions cannot change 'Cpu:'"},
        {HEADER "Registers: mine\nTypes: i8\n", "3: a file of instructions cannot add registers"},
        {HEADER "Instruction: neon.add\n", "3: 'neon.add' is described twice"},
        {HEADER "Instruction: add\n", "3: expected a name"},
        {HEADER "Instruction: my.op\nTypes: <3 x i8>\n" SUM, "4: one of these types has no class"},
        {RECORD("Costs: 2\n", SUM), "5: unknown key 'Costs:'"},
        {RECORD("%x = add %a, %a\n", SUM), "5: expected 'Key: value'"},
        {RECORD("", "Operands: %a\n%r = add %a, %b\n"), "6: %b is not bound"},
        {RECORD("", "Operands: %mem, %a\n%r = store %mem, %a, true\n"), "3: a record has 'Store:'"},
        {RECORD("Intrinsic: aarch64.neon.nothing.*\n", SUM), "5: LLVM has no intrinsic"},
        {RECORD("Intrinsic: aarch64.neon.sqadd.v4i32\n", SUM), "5: LLVM has no intrinsic"},
        {RECORD("Intrinsic: aarch64.neon.sqadd\n", SUM), "5: @llvm.aarch64.neon.sqadd is no"},
        {RECORD("Intrinsic: aarch64.neon.abs.*\n", SUM), "5: @llvm.aarch64.neon.abs.v4i32 is no"},
        {RECORD("Intrinsic: aarch64.neon.uqadd.*\n", SUM),
         "5: at <4 x i32>, the meaning differs from that which neon.uqadd gives"},
        {RECORD("Syntax: op %r, %a\n", SUM), "5: the syntax leaves out %b"},
        {RECORD("Syntax: op %r, %a, %a\n", SUM), "5: %a is named twice"},
        {RECORD("Syntax: op %r, %a, %c\n", SUM), "5: %c is neither an operand nor the result"},
        {RECORD("Syntax: op reg%r, %a, %b\n", SUM), "5: expected the letter of a register"},
        {RECORD("Scalar: lane\n", SUM), "5: 'Scalar:' takes"},
        {RECORD("Scalar: bytes\n", SUM), "3: only an intrinsic on words"},
        {RECORD("Order: dealt\n", SUM), "5: 'Order:' takes"},
        {HVX_RECORD "Syntax: %r = op(%a,%a)\nOperands: %a\n%r = abs %a\n", "5: %a is named twice"},
        {HVX_RECORD "Syntax: %r = op(vv%a,vv%a)\nOperands: W %a\n%r = trunc %a\n",
         "5: %a is named twice"},
        {HVX_RECORD
         "Intrinsic: hexagon.V6.vmpyihb\nScalar: halfwords\nOperands: %a, C1\n%r = mul %a, C1\n",
         "3: a scalar operand is narrower"},
        {RECORD("", SUM "Spelling: intrinsics\n"), "7: 'Spelling:' takes"},
        {RECORD("", SUM "Spelling:\n%r = or %a, %b\n"),
         "7: at <4 x i32>, the spelling does not refine the meaning"},
        {RECORD("", SUM "Spelling:\n%r = lookup %a, %b\n"), "7: this 'lookup' cannot be written"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        put_file("bad.target", CASES[i][0]);
        g_autofree char *message = g_strconcat("bad.target:", CASES[i][1], NULL);
        expect_output(FOLDRY("instructions", "--instructions=bad.target"), 2, message);
    }
    put_file("good.target", RECORD("Intrinsic: aarch64.neon.uqadd.*\n",
                                   "Operands: %a, %b\n%r = uadd.sat %b, %a\n"));
    expect_output(FOLDRY("instructions", "--instructions=good.target", "my.op"), 0, "uadd.sat");
    expect_output(FOLDRY("emit", "x.rules", "--instructions=good.target", "-o", "good.target"), 2,
                  "would replace the input");
}

Test(instructions, a_loose_syntax_of_an_earlier_version_still_loads) {
    put_file("old.target", "Format: foldry-target 2\nTarget: aarch64\nInstruction: my.op\n"
                           "Syntax: add %r, %a, %a\nTypes: neon\nOperands: %a\n%r = shl %a, 1\n");
    expect_output(FOLDRY("instructions", "--instructions=old.target", "my.op"), 0,
                  "my.op\nSelects: add %r, %a, %a\n");
}

// The instructions that this compiler can print. Those of the first block of each machine are its
// own plain lowering; the rest are there for the rules.
#include "bytec.h"

// clang-format off
#define NEON3(name, a, b) name " v$d.16b, v$" #a ".16b, v$" #b ".16b"
#define NEON_NOT "\nmvn v$d.16b, v$d.16b"
#define NEON_COPY "mov v$d.16b, v$0.16b"
#define NEON_SELECT NEON_COPY "\n" NEON3("bsl", 1, 2)
#define EITHER(opcode, text) {opcode, false, text}, {opcode, true, text}

static const Spelling NEON[] = {
    EITHER(FOLDRY_OP_CONSTANT, "movi v$d.16b, #@d"),
    EITHER(FOLDRY_OP_AND, NEON3("and", 0, 1)),
    EITHER(FOLDRY_OP_OR, NEON3("orr", 0, 1)),
    EITHER(FOLDRY_OP_XOR, NEON3("eor", 0, 1)),
    {FOLDRY_OP_ADD, false, NEON3("add", 0, 1)},
    {FOLDRY_OP_SUB, false, NEON3("sub", 0, 1)},
    {FOLDRY_OP_EQ, true, NEON3("cmeq", 0, 1)},
    {FOLDRY_OP_NE, true, NEON3("cmeq", 0, 1) NEON_NOT},
    {FOLDRY_OP_SGT, true, NEON3("cmgt", 0, 1)},
    {FOLDRY_OP_SGE, true, NEON3("cmge", 0, 1)},
    {FOLDRY_OP_SLT, true, NEON3("cmgt", 1, 0)},
    {FOLDRY_OP_SLE, true, NEON3("cmge", 1, 0)},
    {FOLDRY_OP_SEXT, false, NEON_COPY},
    {FOLDRY_OP_ZEXT, false, "neg v$d.16b, v$0.16b"},
    {FOLDRY_OP_SELECT, false, NEON_SELECT},
    {FOLDRY_OP_SMIN, false, NEON3("smin", 0, 1)},
    {FOLDRY_OP_SMAX, false, NEON3("smax", 0, 1)},

    {FOLDRY_OP_NEON_SABD, false, NEON3("sabd", 0, 1)},
    {FOLDRY_OP_NEON_MASK, false, NEON_COPY},
    {FOLDRY_OP_NEON_BSL, false, NEON_SELECT},
    {FOLDRY_OP_NEON_CMEQ, true, NEON3("cmeq", 0, 1)},
    {FOLDRY_OP_NEON_CMGT, true, NEON3("cmgt", 0, 1)},
    {FOLDRY_OP_NEON_CMGE, true, NEON3("cmge", 0, 1)},
    {FOLDRY_OP_NEON_CMHI, true, NEON3("cmhi", 0, 1)},
    {FOLDRY_OP_NEON_CMHS, true, NEON3("cmhs", 0, 1)},
    {FOLDRY_OP_NEON_CMTST, true, NEON3("cmtst", 0, 1)},
    {FOLDRY_OP_NEON_CMTST_SELF, true, NEON3("cmtst", 0, 0)},
    {FOLDRY_OP_NEON_NEG, false, "neg v$d.16b, v$0.16b"},
    {FOLDRY_OP_NEON_SMIN, false, NEON3("smin", 0, 1)},
    {FOLDRY_OP_NEON_SMAX, false, NEON3("smax", 0, 1)},
    {FOLDRY_OP_NEON_UMIN, false, NEON3("umin", 0, 1)},
    {0, false, NULL},
};

#define HVX_COMPARE(name, a, b) "q$d = vcmp." name "(v$" #a ".b,v$" #b ".b)"
#define HVX_NOT "\nq$d = not(q$d)"
#define HVX3(name) "v$d.b = " name "(v$0.b,v$1.b)"
#define HVX_LOGIC(opcode, name) {opcode, false, "v$d = v" name "(v$0,v$1)"}, {opcode, true, "q$d = " name "(q$0,q$1)"}
#define HVX_BYTES(number) "r4 = #" number "\nr4 = vsplatb(r4)\n"

static const Spelling HVX[] = {
    {FOLDRY_OP_CONSTANT, false, "r4 = #@d\nv$d.b = vsplat(r4)"},
    {FOLDRY_OP_CONSTANT, true, "r4 = #@d\nv31.b = vsplat(r4)\nr4 = #-1\nq$d = vand(v31,r4)"},
    HVX_LOGIC(FOLDRY_OP_AND, "and"),
    HVX_LOGIC(FOLDRY_OP_OR, "or"),
    HVX_LOGIC(FOLDRY_OP_XOR, "xor"),
    {FOLDRY_OP_ADD, false, HVX3("vadd")},
    {FOLDRY_OP_SUB, false, HVX3("vsub")},
    {FOLDRY_OP_EQ, true, HVX_COMPARE("eq", 0, 1)},
    {FOLDRY_OP_NE, true, HVX_COMPARE("eq", 0, 1) HVX_NOT},
    {FOLDRY_OP_SGT, true, HVX_COMPARE("gt", 0, 1)},
    {FOLDRY_OP_SGE, true, HVX_COMPARE("gt", 1, 0) HVX_NOT},
    {FOLDRY_OP_SLT, true, HVX_COMPARE("gt", 1, 0)},
    {FOLDRY_OP_SLE, true, HVX_COMPARE("gt", 0, 1) HVX_NOT},
    {FOLDRY_OP_SEXT, false, HVX_BYTES("255") "v$d = vand(q$0,r4)"},
    {FOLDRY_OP_ZEXT, false, HVX_BYTES("1") "v$d = vand(q$0,r4)"},
    {FOLDRY_OP_SELECT, false, "v$d = vmux(q$0,v$1,v$2)"},
    {FOLDRY_OP_SMIN, false, HVX3("vmin")},
    {FOLDRY_OP_SMAX, false, HVX3("vmax")},

    {FOLDRY_OP_HVX_VCMP_EQ, true, HVX_COMPARE("eq", 0, 1)},
    {FOLDRY_OP_HVX_VCMP_GT, true, HVX_COMPARE("gt", 0, 1)},
    {FOLDRY_OP_HVX_VMUX, false, "v$d = vmux(q$0,v$1,v$2)"},
    {FOLDRY_OP_HVX_VAND_SCALAR_IF, false, HVX_BYTES("@1") "v$d = vand(q$0,r4)"},
    {FOLDRY_OP_HVX_VAND_SCALAR_UNLESS, false, HVX_BYTES("@1") "v$d = vand(!q$0,r4)"},
    {FOLDRY_OP_HVX_VMIN, false, HVX3("vmin")},
    {FOLDRY_OP_HVX_VMAX, false, HVX3("vmax")},
    {0, false, NULL},
};
// clang-format on

// The function is `void f(bytes *result, const bytes variables[3])`.
const Machine MACHINES[] = {
    {"aarch64", foldry_aarch64_tables, 16, 0, "ldr q$d, [x1, #(16*@d)]", "str q$d, [x0]\nret",
     NEON},
    {"hexagon", foldry_hexagon_tables, 128, 4, "v$d = vmem(r1+#@d)", "vmem(r0+#0) = v$d\njumpr r31",
     HVX},
};

const Spelling *spelling_of(const Machine *machine, uint32_t opcode, bool is_condition) {
    for (const Spelling *at = machine->spellings; at->text; at++)
        if (at->opcode == opcode && at->is_condition == is_condition)
            return at;
    return NULL;
}

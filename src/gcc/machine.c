#include "machine.h"

#include <glib.h>

static const FoldryAssembly ASSEMBLY[] = FOLDRY_AARCH64_ASSEMBLY;

static bool is_allowed(const FoldryAssembly *assembly, Features features) {
    return (features.may_saturate || !*assembly->sets) &&
           (g_str_equal(assembly->needs, "neon") ||
            (features.has_dot_products && g_str_equal(assembly->needs, "neon dotprod")) ||
            (features.has_rounding_doubling && g_str_equal(assembly->needs, "neon rdm")));
}

const FoldryAssembly *machine_assembly(const FoldryInstruction *instruction, Features features) {
    const FoldryType type = instruction->rule_type;
    for (const FoldryAssembly *at = ASSEMBLY; at < ASSEMBLY + G_N_ELEMENTS(ASSEMBLY); at++)
        if (at->opcode == instruction->opcode && at->rule_type.bits == type.bits &&
            at->rule_type.lanes == type.lanes && type.lanes > 1 &&
            at->traits == (instruction->traits & FOLDRY_TRAIT_UPPER) && is_allowed(at, features))
            return at;
    return NULL;
}

// GCC writes the letter of a vector register itself.
char *machine_template(const FoldryAssembly *assembly) {
    GString *text = g_string_new(assembly->text);
    g_string_replace(text, " v%", " %", 0);
    return g_string_free(text, FALSE);
}

// Its combiner has patterns for these.
bool machine_is_selected(const FoldryInstruction *instruction) {
    switch (instruction->opcode) {
    case FOLDRY_OP_NEON_MLA:
    case FOLDRY_OP_NEON_MLS:
    case FOLDRY_OP_NEON_UADDL:
    case FOLDRY_OP_NEON_SADDL:
    case FOLDRY_OP_NEON_USUBL:
    case FOLDRY_OP_NEON_SSUBL:
    case FOLDRY_OP_NEON_UADDW:
    case FOLDRY_OP_NEON_SADDW:
    case FOLDRY_OP_NEON_USUBW:
    case FOLDRY_OP_NEON_SSUBW:
    case FOLDRY_OP_NEON_UMULL:
    case FOLDRY_OP_NEON_SMULL:
    case FOLDRY_OP_NEON_UMLAL:
    case FOLDRY_OP_NEON_SMLAL:
    case FOLDRY_OP_NEON_UMLSL:
    case FOLDRY_OP_NEON_SMLSL:
    case FOLDRY_OP_NEON_USHLL:
    case FOLDRY_OP_NEON_SSHLL:
    case FOLDRY_OP_NEON_USRA:
    case FOLDRY_OP_NEON_SSRA:
    case FOLDRY_OP_NEON_SHRN:
        return true;
    default:
        return false;
    }
}

bool machine_function_reads_status(const char *name) {
    return g_regex_match_simple("^(__builtin_)?(aarch64_get_fpsr|fegetenv|feholdexcept)", name,
                                G_REGEX_RAW, 0);
}

bool machine_assembly_reads_status(const char *text) {
    return g_regex_match_simple("fpsr|s3_3_c4_c4_1|\\.(inst|word|long|\\d?byte)", text,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

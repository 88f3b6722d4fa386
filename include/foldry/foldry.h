/* Foldry's rewriter: applies tables of proved rules to any compiler's IR.
 *
 * Freestanding C99, with no heap, globals or libc. Operations mean what they do in LLVM's LangRef.
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef FOLDRY_FOLDRY_H
#define FOLDRY_FOLDRY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These numbers never change. */
typedef enum {
    FOLDRY_OP_OPAQUE = 0,   /* anything that the host does not know or wants left alone */
    FOLDRY_OP_CONSTANT = 1, /* the same in every lane, with no undef or poison */
    FOLDRY_OP_ADD = 4,
    FOLDRY_OP_SUB,
    FOLDRY_OP_MUL,
    FOLDRY_OP_UDIV,
    FOLDRY_OP_SDIV,
    FOLDRY_OP_UREM,
    FOLDRY_OP_SREM,
    FOLDRY_OP_SHL,
    FOLDRY_OP_LSHR,
    FOLDRY_OP_ASHR,
    FOLDRY_OP_AND,
    FOLDRY_OP_OR,
    FOLDRY_OP_XOR,
    FOLDRY_OP_EQ,
    FOLDRY_OP_NE,
    FOLDRY_OP_UGT,
    FOLDRY_OP_UGE,
    FOLDRY_OP_ULT,
    FOLDRY_OP_ULE,
    FOLDRY_OP_SGT,
    FOLDRY_OP_SGE,
    FOLDRY_OP_SLT,
    FOLDRY_OP_SLE,
    FOLDRY_OP_SELECT,
    FOLDRY_OP_ZEXT,
    FOLDRY_OP_SEXT,
    FOLDRY_OP_TRUNC,
    FOLDRY_OP_SMIN,
    FOLDRY_OP_SMAX,
    FOLDRY_OP_UMIN,
    FOLDRY_OP_UMAX,
    FOLDRY_OP_UADD_SAT,
    FOLDRY_OP_USUB_SAT,
    FOLDRY_OP_SADD_SAT,
    FOLDRY_OP_SSUB_SAT,
    FOLDRY_OP_ABS,
    FOLDRY_OP_CTPOP,
    FOLDRY_OP_CTLZ,
    FOLDRY_OP_CTTZ,
    FOLDRY_OP_FREEZE,
    FOLDRY_OP_UNDEF, /* or poison, in every lane */
    /* Whether a byte is below 128 and that bit is set in two 64-bit constants, the low one first.
     * A host may show a chain of compares so, with their number as a last, 8-bit constant. */
    FOLDRY_OP_MEMBER,
    /* These read lanes of 16, 32 or 64 bits as IEEE floats, with denormals. */
    FOLDRY_OP_FABS,
    FOLDRY_OP_FCMP, /* plus LLVM's number for the predicate, from 0 to 15 */
    /* Accesses of one whole vector that are neither volatile nor atomic. A plain one has a mask
     * that is constant and true. Operand 0 stands for the memory, and is the matcher's to fill in.
     */
    FOLDRY_OP_LOAD = FOLDRY_OP_FCMP + 16, /* memory, mask, the value of the lanes that are off */
    FOLDRY_OP_STORE,                      /* memory, value, mask. Its type is the value's */
    FOLDRY_OP_AFTER,                      /* for the matcher's own use */
    /* Only built. Plain accesses of some lanes: memory, vector, the first lane, their number. */
    FOLDRY_OP_LOAD_RUN,
    FOLDRY_OP_STORE_RUN,
    /* A constant mask: its first lane and their number, as constants of the type accessed. One
     * that a host shows has some lanes but not all. */
    FOLDRY_OP_SPAN,
    /* Only shown. Several registers of the type, end to end, and their number: the same with their
     * lanes interleaved, and the way back. */
    FOLDRY_OP_ZIP,
    FOLDRY_OP_UNZIP,
    FOLDRY_OP_FSHL,
    /* The rest are for foldry_select alone. A host shows no even or odd lanes, but a shuffle. */
    FOLDRY_OP_EVEN,
    FOLDRY_OP_ODD,
    FOLDRY_OP_PAIRSUM,    /* each even lane plus the next */
    FOLDRY_OP_INTERLEAVE, /* only built: a lane of each of two to four operands in turn */
    FOLDRY_OP_CONCAT,     /* two vectors of one type, end to end */
    /* Lanes at even steps. Any beyond the operand are poison. One that a host shows is a run, from
     * the lane in `constant`. A run of all lanes is a copy. */
    FOLDRY_OP_SLICE,
    FOLDRY_OP_SHUFFLE,      /* the lanes of two vectors that `lanes` names. It is built of one */
    FOLDRY_OP_CARRIED,      /* only built: an accumulator in fewer lanes, which have the same sum */
    FOLDRY_OP_MACHINE = 256 /* plus the index of one of the tables' machine instructions */
} FoldryOpcode;

typedef enum {
    FOLDRY_FLAG_NUW = 1,
    FOLDRY_FLAG_NSW = 2, /* on abs: the least integer gives poison */
    FOLDRY_FLAG_EXACT = 4,
    FOLDRY_FLAG_DISJOINT = 8,
    FOLDRY_FLAG_NNEG = 16,
    FOLDRY_FLAG_SAMESIGN = 32,
    FOLDRY_FLAG_NONZERO = 64, /* on ctlz and cttz: zero gives poison */
    FOLDRY_FLAG_NNAN = 128,
    FOLDRY_FLAG_NINF = 256,
    /* On a load or a store instead: */
    FOLDRY_FLAG_MASKED = 1,  /* it is no plain access, even if its mask is true */
    FOLDRY_FLAG_ALIGNED = 2, /* to the size of the vector */
    FOLDRY_FLAG_READABLE = 4 /* a load that could not trap in any lane */
} FoldryFlag;

/* What foldry_select likes to know of a value. */
typedef enum {
    FOLDRY_TRAIT_INVARIANT = 1, /* it is worked out before the loop that the block is in */
    FOLDRY_TRAIT_SPLAT = 2,     /* its lanes are all alike */
    FOLDRY_TRAIT_LOADED = 4,    /* it is a plain load, which could be made in several pieces */
    FOLDRY_TRAIT_STORED = 8,    /* it is a shuffle that only a plain store reads */
    FOLDRY_TRAIT_CARRIED = 16,  /* it is a phi of the loop, or goes around to one */
    /* Only built: its wide values hold the even lanes of each two registers in the first of them,
     * and the odd lanes in the second, as the machine's instruction does. */
    FOLDRY_TRAIT_DEALT = 32,
    /* A vector that has its `lanes` once for each vscale, as on SVE. foldry_rewrite reads this too:
     * all vectors that it builds for such a root are scalable. */
    FOLDRY_TRAIT_SCALABLE = 64,
    /* Only shown: a step of one of the host's instructions, such as the extension in a widening
     * add. It has a handle of the host's choice, but is never replaced nor given as an operand. */
    FOLDRY_TRAIT_IMPLIED = 256,
    /* Only built, for a host that keeps to registers. An instruction that widens is given whole
     * registers, and reads that half of each narrow one. One that narrows has a whole register as
     * its type and writes that half. With UPPER its first operand has the lower half. */
    FOLDRY_TRAIT_LOWER = 512,
    FOLDRY_TRAIT_UPPER = 1024
} FoldryTrait;

enum { FOLDRY_MAX_OPERANDS = 4 };

/* The host's handle for a value. Two uses of one value have equal handles. */
typedef uintptr_t FoldryValue;

typedef struct {
    uint16_t bits;  /* of a lane; 0 for anything but integers and floats of up to 64 bits */
    uint16_t lanes; /* 0 for a scalar */
} FoldryType;

/* What the host says of a value. It starts out zeroed. */
typedef struct {
    uint32_t opcode;
    uint32_t flags;
    FoldryType type;
    uint32_t use_count; /* of an instruction; any count above 32 may be given as 33 */
    uint64_t constant;  /* zero-extended */
    FoldryValue operands[FOLDRY_MAX_OPERANDS];
    /* The rest is for foldry_select, and may be left as it is. */
    uint32_t traits;
    const int32_t *lanes; /* of a shuffle, with -1 for poison; valid until the next `inspect` */
    /* A phi that this value feeds, if the value is that phi plus or minus others, nothing else
     * reads the phi or a step on the way, and all else reads only the sum of the value's lanes. */
    FoldryValue accumulator;
} FoldryView;

/* An instruction to build. */
typedef struct {
    uint32_t opcode;
    uint32_t flags;
    FoldryType type; /* of the result */
    /* T, which tells a machine instruction its lane arrangement. For foldry_select the result may
     * have more lanes, and the instruction is then built once for each part. */
    FoldryType rule_type;
    uint32_t operand_count;
    FoldryValue operands[FOLDRY_MAX_OPERANDS];
    /* The last and the first access that the rule matched, which may be one; or 0. A new access is
     * to their address, and may claim only what holds of both. */
    FoldryValue accesses[2];
    uint32_t traits;     /* with FOLDRY_TRAIT_INVARIANT, it belongs before the loop */
    uint32_t first_lane; /* of a slice */
    int32_t lane_step;
    /* Of a shuffle. One of scalable vectors has none, and changes their order by one step: with
     * `first_lane` lanes to a register, it deals them for the `lane_step`-th time or, if that is
     * negative, undoes that. */
    const int32_t *lanes;
} FoldryInstruction;

typedef enum {
    FOLDRY_ALIAS_UNKNOWN, /* always a safe answer */
    FOLDRY_ALIAS_APART,   /* they access no byte in common */
    FOLDRY_ALIAS_SAME     /* they have one address and one type */
} FoldryAlias;

/* What holds of every lane of a value that is not poison. It starts out as nothing. */
typedef struct {
    uint64_t zeros; /* bits that are clear */
    int64_t least;  /* as a signed number */
    int64_t most;
} FoldryKnown;

typedef struct {
    void *context;
    void (*inspect)(void *context, FoldryValue value, FoldryView *view);
    /* Asked of every instruction before any is built. Only the operands that are variables of the
     * rule are given; the others are 0. */
    int (*can_build)(void *context, const FoldryInstruction *instruction);
    /* These place what they make just before the root. */
    FoldryValue (*build)(void *context, const FoldryInstruction *instruction);
    FoldryValue (*constant)(void *context, FoldryType type, uint64_t value);
    /* The replacement reuses `value`: drop all that can make it poison, but for `flags`. */
    void (*keep_flags)(void *context, FoldryValue value, uint32_t flags);
    /* The nearest instruction before this one in its block that may read or write memory, or may
     * not return. 0 if there is none, or if the host does not know. It may be null, as may `alias`.
     */
    FoldryValue (*earlier)(void *context, FoldryValue instruction);
    /* Asked of two loads or stores. */
    FoldryAlias (*alias)(void *context, FoldryValue a, FoldryValue b);
    /* Whether this rule may fire. It is asked last, of a rule that otherwise would. If it is null,
     * all may. */
    int (*allows)(void *context, uint32_t rule);
    /* Tightens `known`, without leaning on any flag. It may be null. */
    void (*know)(void *context, FoldryValue value, FoldryKnown *known);
} FoldryHost;

typedef struct {
    FoldryValue value; /* means nothing if the root is a store */
    uint32_t rule;
    FoldryValue dead_store; /* an earlier one that the host must remove along with the root, or 0 */
} FoldryRewrite;

/* Whether this matcher reads these tables. It matches nothing with any others. */
int foldry_tables_are_readable(const uint32_t *tables);

/* Tries the rules on `root`. If one fires, builds its replacement and returns 1; the host then
 * replaces the uses of `root`, and removes it and dead code. Another fold may apply to the new
 * value. Otherwise returns 0 and changes nothing. */
int foldry_rewrite(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                   FoldryRewrite *rewrite);
/* The same, with only the rules on loads and stores, which foldry_select leaves out. */
int foldry_rewrite_memory(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                          FoldryRewrite *rewrite);

/* A basic block. Its callbacks get the host's context. */
typedef struct {
    const FoldryValue *instructions; /* in order */
    size_t count;
    int is_in_loop;
    uint32_t register_bits; /* of a vector register, or 0 for the target's usual size */
    void *scratch;          /* aligned as malloc aligns */
    size_t scratch_size;
    /* What is built from now on goes just before this instruction. */
    void (*place)(void *context, FoldryValue instruction);
    /* Gives the uses of `old` to `value`, and removes nothing yet. If `old` has an accumulator,
     * `value` may have fewer lanes with the same sum. It then feeds the FOLDRY_OP_CARRIED. */
    void (*replace)(void *context, FoldryValue old, FoldryValue value);
    /* Tells of a rule that is applied in replacing `root`. It may be null. */
    void (*notice)(void *context, uint32_t rule, FoldryValue root);
    /* Whether the host goes on to cut each vector into registers, pad the last, and join shuffles
     * that follow each other. A rule then matches a vector of any length, and lanes may be dealt.
     */
    int splits_vectors;
    /* Whether the vectors that the host shows, and those that it is to build, are scalable. It
     * shows all others as opaque, and selects them in a call of their own. */
    int is_scalable;
    /* What an instruction costs this host for all its lanes, in parts of which FOLDRY_TURN make
     * one plain instruction; or -1 for what the tables say. It is asked of lane-wise and machine
     * instructions, old and new, and gets no operands. It may be null. */
    int (*cost)(void *context, const FoldryInstruction *instruction);
    /* Whether the host's back end selects this machine instruction by itself where the code spells
     * out its meaning, so that building it there is no gain. If it is null, a host that gives costs
     * is taken to select none, and any other to select as LLVM does. */
    int (*selects)(void *context, const FoldryInstruction *instruction);
    /* Whether each vector that the host shows fills a register or half of one, and each vector of
     * conditions a whole one. Each that it is to build then does too, with these differences:
     * - A vector of conditions is given and taken as lanes of all zeros or all ones.
     * - An extension doubles its lanes' width, and a truncation halves it. A truncation to a whole
     *   register has two operands, the lower lanes first.
     * - A slice is one half of a register, and a concatenation joins two.
     * - `can_build` is asked of each instruction once more, with no operands. If it refuses one,
     *   the block stays as it is. */
    int keeps_to_registers;
} FoldryBlock;

/* The scratch with which a block of `count` instructions is done well. With less, fewer ways are
 * tried, or none. */
size_t foldry_scratch_size(size_t count);
/* Finds the cheapest way that the rules know to compute the block's values, and builds it if that
 * is a clear gain. Returns the number of values replaced. The host then removes dead code. */
size_t foldry_select(const uint32_t *tables, const FoldryHost *host, const FoldryBlock *block);
/* What the block would cost after foldry_select, in parts of which FOLDRY_TURN make one turn of a
 * unit. It builds nothing. Opaque values cost nothing. UINT32_MAX if the scratch is too small. */
enum { FOLDRY_TURN = 16 };
uint32_t foldry_estimate(const uint32_t *tables, const FoldryHost *host, const FoldryBlock *block);

/* How an instruction is written at one type. tables.h has a list of these for each target. */
typedef struct {
    uint32_t opcode;
    FoldryType rule_type;
    uint32_t traits;       /* FOLDRY_TRAIT_UPPER, or 0 */
    uint32_t plain_opcode; /* of the one operation that it performs on its operands, or 0 */
    uint8_t immediates;    /* a bit for each operand that is a constant, of which one lane counts */
    int8_t tied;           /* the operand whose register takes the result, or -1 */
    const char *needs;     /* LLVM's names of CPU features, between spaces */
    const char *sets;      /* a status flag that it may set, or "" */
    /* %0 is the number of the result's register, %1 that of the first operand or its value, and so
     * on. It is empty if the instruction changes no bit. */
    const char *text;
} FoldryAssembly;

typedef enum { FOLDRY_NAMES_RULES, FOLDRY_NAMES_INSTRUCTIONS } FoldryNames;

uint32_t foldry_name_count(const uint32_t *tables, FoldryNames names);
/* Copies a name, cut to fit and terminated, and returns its full length, as snprintf does. */
size_t foldry_name(const uint32_t *tables, FoldryNames names, uint32_t index, char *buffer,
                   size_t size);

#ifdef __cplusplus
}
#endif

#endif

// Types of terms. A rule is written once over a placeholder type T and holds at a list of types.
#pragma once

#include "base/document.h"
#include "ir/bits.h"

// What a lane's bits stand for. Operations see only the bits. A pointer has its address in the
// low half, and its provenance in the high half.
//
// A scalable vector of integers has its lanes once for each vscale. That is a type for T, and for
// what LLVM is to build. No term has it: a term has the lanes of one vscale.
typedef enum { TYPE_INT, TYPE_FLOAT, TYPE_POINTER, TYPE_MEMORY, TYPE_SCALABLE } TypeKind;

enum {
    MAX_LANES = 1024,
    MAX_SVE_VSCALE = 16,
    BITS_OF_T = UINT16_MAX,
    BITS_OF_W = UINT16_MAX - 1, // twice those of T
    BITS_OF_H = UINT16_MAX - 2, // half of them
    LANES_OF_T = UINT16_MAX,
    ANY_LANES = UINT16_MAX - 1, // in a type list, `<N x i8>`: a vector of any length
    LANES_OF_2T = UINT16_MAX - 2,
    LANES_OF_4T = UINT16_MAX - 3,
};

typedef struct {
    TypeKind kind;
    uint16_t bits;
    uint16_t lanes; // 0 for a scalar
} Type;

#define TYPE_T ((Type){TYPE_INT, BITS_OF_T, LANES_OF_T})
#define TYPE_BOOL ((Type){TYPE_INT, 1, 0})

static inline Type type_vector(uint32_t lanes, uint32_t bits) {
    return (Type){TYPE_INT, (uint16_t)bits, (uint16_t)lanes};
}

static inline Type type_int(uint32_t bits) {
    return type_vector(0, bits);
}

static inline Type type_with_bits(Type type, uint32_t bits) {
    return type_vector(type.lanes, bits);
}

static inline bool type_is_scalable(Type type) {
    return type.kind == TYPE_SCALABLE;
}

// A vector becomes scalable if `t` is.
static inline Type type_scaled_like(Type type, Type t) {
    type.kind = type.lanes && type_is_scalable(t) ? TYPE_SCALABLE : type.kind;
    return type;
}

static inline Type type_at_vscale(Type type, uint32_t vscale) {
    return type_is_scalable(type) ? type_vector(type.lanes * vscale, type.bits) : type;
}

static inline Type type_lane(Type type) {
    return (Type){type_at_vscale(type, 1).kind, type.bits, 0};
}

// Each two neighbouring lanes as one.
static inline Type type_of_pairs(Type type) {
    return (Type){type.kind, (uint16_t)(2 * type.bits), (uint16_t)(type.lanes / 2)};
}

static inline uint32_t type_lane_count(Type type) {
    return type.lanes ? type.lanes : 1;
}

// Whether its width follows from that of T.
static inline bool type_is_relative(Type type) {
    return type.bits >= BITS_OF_H;
}

static inline bool type_is_wide(Type type) {
    return type.bits > MAX_BITS && !type_is_relative(type);
}

static inline bool type_equal(Type a, Type b) {
    return a.kind == b.kind && a.bits == b.bits && a.lanes == b.lanes;
}

// How many of its lanes stand for one of T's: 1, 2 or 4. 0 if their number is stated.
static inline uint32_t type_lanes_per_t(Type type) {
    return type.lanes == LANES_OF_T    ? 1
           : type.lanes == LANES_OF_2T ? 2
           : type.lanes == LANES_OF_4T ? 4
                                       : 0;
}

// These fail where no such type can be written.
bool type_double_lanes(Type *type);
bool type_halve_lanes(Type *type);

// `type`, with what it takes from T taken from `t`.
static inline Type type_instantiate(Type type, Type t) {
    if (type_is_relative(type) && !type_is_relative(t))
        type.bits = (uint16_t)(type.bits == BITS_OF_W   ? 2 * t.bits
                               : type.bits == BITS_OF_H ? t.bits / 2
                                                        : t.bits);
    if (type.lanes == LANES_OF_T)
        type.lanes = t.lanes;
    else if (type_lanes_per_t(type) && t.lanes != LANES_OF_T)
        type.lanes =
            (uint16_t)(type_lanes_per_t(type) * (t.lanes == ANY_LANES ? 1 : type_lane_count(t)));
    return type;
}

void type_print(GString *out, Type type);
// Reads `iN`, `<K x iN>`, `<vscale x K x iN>` or `<N x iN>` at `*text` and moves past it. K may
// also be `2N` or `4N`, and such a vector's lanes may be T, W or H.
bool type_scan(const char **text, Type *type);

enum { MAX_LISTED_TYPES = 32 };

typedef struct {
    Type types[MAX_LISTED_TYPES];
    uint32_t count;
} TypeList;

// Reads a list such as `i8, <4 x i32>`, of lanes from 1 to 64 bits wide.
bool type_list_parse(const char *text, TypeList *list, GError **error);
bool type_list_read(const Line *line, TypeList *list, GError **error);
void type_list_print(GString *out, const TypeList *list);
// Its place, or the count.
uint32_t type_list_index(const TypeList *list, Type type);
bool type_list_has(const TypeList *list, Type type);
// Does nothing if the list has it already. False if the list is full.
bool type_list_add(TypeList *list, Type type);

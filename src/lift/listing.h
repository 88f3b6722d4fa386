// A file of assembly, read into packets, labels and constants. What the instructions mean is left
// to lift/forms.h.
#pragma once

#include "target/target.h"

// Instructions that issue together. On a machine without packets, one.
typedef struct {
    uint32_t first; // among the listing's instructions
    uint32_t count;
    bool is_end;        // of a function or a section: there is no code here
    bool is_ordered;    // whether a load sees a store that is written before it in the packet
    uint8_t ends_loops; // a bit for each hardware loop
    GString *text;      // with its labels, as the assembler takes it
} Packet;

// Each entry is `(label - base) >> shift`.
typedef struct {
    GPtrArray *labels;
    char *base; // NULL for none
    uint32_t shift;
    uint32_t entry_size;
} JumpTable;

// A symbol that is set to another plus a number, as those of merged variables are.
typedef struct {
    char *name;
    char *base;
    uint64_t offset;
} MergedVariable;

// Bytes of a read-only section, from a label to the first that is not plainly a number.
typedef struct {
    GByteArray *bytes;
    uint32_t alignment;
    JumpTable *table; // if it begins with one, and then has no bytes; or NULL
} Datum;

typedef struct {
    GPtrArray *instructions; // their texts
    GArray *packets;         // the last is an end
    GHashTable *labels;      // of code, to the places of their packets
    GHashTable *data;        // by label
    GArray *members;
    char *unsupported; // if not NULL, a directive that may change what any line means
    bool has_packets;
} Listing;

Listing *listing_parse(const Target *target, const char *assembly);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

static inline const Packet *listing_packet(const Listing *listing, uint32_t place) {
    return &g_array_index(listing->packets, Packet, place);
}

bool listing_find_label(const Listing *listing, const char *label, uint32_t *place);
// A function of the IR may have `.L` before its name.
bool listing_find_function(const Listing *listing, const char *name, uint32_t *place);
// The code from there to the next end, and the constants that it names, as a file of its own.
char *listing_excerpt(const Listing *listing, uint32_t place);

// Reads a symbol, which may be in quotes, and moves past it. NULL if there is none.
char *scan_symbol(const char **text);
// Reads a number as the assembler does, and moves past it.
bool scan_number(const char **text, uint64_t *number);

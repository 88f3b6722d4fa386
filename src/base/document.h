// The line format that rule, family and target files share:
//
//     Format: foldry-family 1      ; the first line names the kind and its version
//     For P: eq | ne               ; a stanza that mentions $P is repeated for each choice
//     For OP A:                    ; or the choices follow, one to a row
//       add | %a, 1
//     Pattern: compare             ; `Key: value` lines; some keys open a stanza
//       %r = icmp $P %a, %b        ; any other line is a body line
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    uint32_t number;
    const char *key; // NULL for a body line
    const char *text;
} Line;

// A run of lines, from one that opens it to just before the next.
typedef struct {
    const Line *lines;
    size_t count;
} Stanza;

typedef struct {
    const char *kind;
    uint32_t version;           // the newest that this build reads
    const char *const *openers; // the keys that open a stanza; ends with NULL
} DocumentFormat;

typedef struct {
    Line start;       // the `Format:` line
    uint32_t version; // that it names
    Stanza header;    // the lines after it and before the first stanza
    Stanza *stanzas;
    size_t stanza_count;
    GArray *lines;
    GStringChunk *strings;
} Document;

Document *document_parse(const char *path, const char *text, size_t size,
                         const DocumentFormat *format, GError **error);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

// Like `fail`, with the line's file and number in front.
bool line_fail(const Line *line, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool line_has_key(const Line *line, const char *key);
bool line_number_value(const Line *line, uint32_t most, uint32_t *value, GError **error);

// The first line with `key`, or NULL.
const Line *stanza_find(Stanza stanza, const char *key);
// The same, but a missing key is an error at `where`.
const Line *stanza_require(Stanza stanza, const char *key, const Line *where, GError **error);
// Refuses keys outside `keys`, repeated keys and, unless `has_body`, body lines.
bool stanza_check(Stanza stanza, const char *const *keys, bool has_body, GError **error);
// The body lines that directly follow `line`.
Stanza stanza_body_after(Stanza stanza, const Line *line);

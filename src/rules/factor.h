// Writes a table as a few products of short tables, as in
//
//     sext sgt smin                    sext        sgt smin
//     sext ugt umin        =           zext   x    ugt umin
//     zext sgt smin
//     zext ugt umin
#pragma once

#include <glib.h>
#include <stdint.h>

enum { MAX_COLUMNS = 64, MAX_FACTOR_ROWS = 16 };

// Interned strings. Columns that a table lacks are NULL.
typedef struct {
    const char *cells[MAX_COLUMNS];
    const void *owner;
} Row;

typedef struct {
    uint64_t columns; // a bit for each
    GPtrArray *rows;  // one for each choice of values in those columns
} Factor;

// Each choice of one row from each factor is one of `rows`. They agree in all other columns.
typedef struct {
    GPtrArray *rows;
    GArray *factors;
} Product;

// An array of Product, which have each of the `rows` once. No two of those may be equal.
GArray *rows_factor(const GPtrArray *rows);

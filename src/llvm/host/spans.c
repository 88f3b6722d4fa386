// A span is a run of bytes all of which are loaded, with nothing in between that could write them
// or leave the block. So any part of it may be loaded where its first load is.
#include "llvm/host/spans.h"

#include "llvm/host/alias.h"
#include "llvm/host/chains.h"

typedef struct {
    int64_t start;
    int64_t size;
    LLVMValueRef bytes;
} Piece;

typedef struct {
    Extent extent;
    GArray *loads; // of Link, the first of the block first
    GArray *pieces;
} Span;

typedef struct {
    Extent extent;
    LLVMValueRef load;
    Span *span;
} Load;

struct Spans {
    Rewriter *rewriter;
    GHashTable *loads; // Load by its instruction
    GPtrArray *spans;
};

static void span_free(gpointer data) {
    Span *span = data;
    g_array_unref(span->loads);
    g_array_unref(span->pieces);
    g_free(span);
}

static bool touches(Extent a, Extent b) {
    return a.origin == b.origin && a.low <= b.high && b.low <= a.high;
}

// That of the first of the loads.
static Span *span_from(Load *const *loads, guint count) {
    Span *span = g_new(Span, 1);
    *span = (Span){loads[0]->extent, g_array_new(FALSE, FALSE, sizeof(Link)),
                   g_array_new(FALSE, FALSE, sizeof(Piece))};
    for (bool grows = true; grows;) {
        grows = false;
        for (guint i = 0; i < count; i++) {
            const Extent own = loads[i]->extent;
            if (loads[i]->span || !touches(span->extent, own))
                continue;
            span->extent.low = MIN(span->extent.low, own.low);
            span->extent.high = MAX(span->extent.high, own.high);
            g_array_append_val(span->loads, ((Link){loads[i]->load, own.low, own.low}));
            loads[i]->span = span;
            grows = true;
        }
    }
    return span;
}

static void join(Spans *spans, GPtrArray *loads) {
    for (guint i = 0; i < loads->len; i++)
        if (!((Load *)loads->pdata[i])->span)
            g_ptr_array_add(spans->spans, span_from((Load **)loads->pdata + i, loads->len - i));
    g_ptr_array_set_size(loads, 0);
}

Spans *spans_new(Rewriter *rewriter, LLVMBasicBlockRef block) {
    enum { MAX_JOINED = 256 };
    Spans *spans = g_new(Spans, 1);
    *spans = (Spans){rewriter, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     g_ptr_array_new_with_free_func(span_free)};
    g_autoptr(Addresses) addresses = addresses_new(LLVMGetModuleDataLayout(rewriter->module));
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        Access access;
        Load load = {.load = at};
        if (LLVMIsALoadInst(at) && access_decode(at, &access) &&
            byte_count_of(at) * CHAR_BIT >= rewriter->register_bits &&
            LLVMSizeOfTypeInBits(layout_around(at), access.type) ==
                (uint64_t)byte_count_of(at) * CHAR_BIT &&
            extent_of(addresses, &access, &load.extent)) {
            g_ptr_array_add(together, g_memdup2(&load, sizeof load));
            g_hash_table_insert(spans->loads, at, together->pdata[together->len - 1]);
        }
        if ((!has_no_effect(at) && !only_computes(at)) || together->len == MAX_JOINED)
            join(spans, together);
    }
    return spans;
}

void spans_free(Spans *spans) {
    g_hash_table_unref(spans->loads);
    g_ptr_array_unref(spans->spans);
    g_free(spans);
}

// Whole registers from the span's start on are preferred, as other bytes are likely to want them.
static Piece piece_around(Extent span, int64_t low, int64_t high, int64_t each) {
    const int64_t size = MIN((high - low + each - 1) / each * each, span.high - span.low);
    const int64_t even = low - (low - span.low) % each;
    return (Piece){MIN(even + size >= high ? even : low, span.high - size), size, NULL};
}

static Piece load_piece(const Spans *spans, Span *span, Piece piece) {
    for (guint i = 0; i < span->pieces->len; i++) {
        const Piece known = g_array_index(span->pieces, Piece, i);
        if (known.start == piece.start && known.size == piece.size)
            return known;
    }
    LLVMBuilderRef builder = spans->rewriter->builder;
    const Link first = g_array_index(span->loads, Link, 0);
    LLVMPositionBuilderBefore(builder, first.instruction);
    LLVMValueRef load = LLVMBuildLoad2(builder,
                                       type_to_llvm(LLVMGetModuleContext(spans->rewriter->module),
                                                    type_vector((uint32_t)piece.size, CHAR_BIT)),
                                       build_address(builder, first, piece.start), "");
    LLVMSetAlignment(load, alignment_at(span->loads, piece.start));
    copy_shared_metadata(span->loads, load);
    piece.bytes = LLVMBuildFreeze(builder, load, "");
    g_array_append_val(span->pieces, piece);
    return piece;
}

static const Load *load_in(const Spans *spans, const Span *span, Byte byte) {
    const Load *load = g_hash_table_lookup(spans->loads, byte.value);
    return load && (!span || load->span == span) ? load : NULL;
}

static void reload_span(const Spans *spans, Span *span, Byte *bytes, uint32_t count) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) {
        const Load *load = load_in(spans, span, bytes[i]);
        low = load ? MIN(low, load->extent.low + bytes[i].offset) : low;
        high = load ? MAX(high, load->extent.low + bytes[i].offset + 1) : high;
    }
    high = MIN(high, low + MAX_LANES);
    const Piece piece = load_piece(
        spans, span,
        piece_around(span->extent, low, high, spans->rewriter->register_bits / CHAR_BIT));
    for (uint32_t i = 0; i < count; i++) {
        const Load *load = load_in(spans, span, bytes[i]);
        if (load && load->extent.low + bytes[i].offset < high)
            bytes[i] =
                (Byte){piece.bytes, (uint32_t)(load->extent.low + bytes[i].offset - piece.start)};
    }
}

void spans_reload(Spans *spans, Byte *bytes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        for (const Load *load = NULL; (load = load_in(spans, NULL, bytes[i]));)
            reload_span(spans, load->span, bytes, count);
}

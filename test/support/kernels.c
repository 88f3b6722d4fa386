#include "support/kernels.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    int64_t least;
    int64_t most;
} Element;

static const Element ELEMENTS[] = {{"u8", 0, UINT8_MAX},       {"u8", 0, UINT8_MAX},
                                   {"i8", INT8_MIN, INT8_MAX}, {"i16", INT16_MIN, INT16_MAX},
                                   {"u16", 0, UINT16_MAX},     {"i32", INT32_MIN, INT32_MAX}};

// An expression of type int, and its range.
typedef struct {
    const char *text;
    int64_t least;
    int64_t most;
} Expression;

typedef struct {
    Random random;
    GPtrArray *texts;
    const Element *inputs[2];
    uint32_t stride;
    uint32_t offset;   // of this field's inputs
    uint32_t first[2]; // of the items that one trip reads
    uint32_t end[2];
} Writer;

static uint32_t below(Writer *writer, uint32_t limit) {
    return random_below(&writer->random, limit);
}

static Expression expression(const Writer *writer, char *text, int64_t least, int64_t most) {
    g_ptr_array_add(writer->texts, text);
    return (Expression){text, least, most};
}

static Expression number(const Writer *writer, int64_t value) {
    return expression(writer, g_strdup_printf("(%d)", (int)value), value, value);
}

static Expression input(Writer *writer) {
    const uint32_t which = below(writer, 2);
    const Element *element = writer->inputs[which];
    const uint32_t item = writer->offset + below(writer, MAX(writer->stride, 3));
    writer->first[which] = writer->end[which] ? MIN(writer->first[which], item) : item;
    writer->end[which] = MAX(writer->end[which], item + 1);
    return expression(writer, g_strdup_printf("%c[%u * i + %u]", 'a' + which, writer->stride, item),
                      element->least, element->most);
}

static Expression weight(Writer *writer) {
    switch (below(writer, 6)) {
    case 0:
        return (Expression){"(u8)k", 0, UINT8_MAX};
    case 1:
        return (Expression){"(i16)k", INT16_MIN, INT16_MAX};
    case 2:
        return input(writer);
    case 3:
        return number(writer, (int64_t)below(writer, 65536) - 20000);
    default:
        return number(writer, (int64_t)below(writer, 200) - 30);
    }
}

// In unsigned arithmetic if it could overflow.
static Expression arithmetic(const Writer *writer, Expression a, char op, Expression b) {
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = corner & 1 ? a.least : a.most;
        const int64_t y = corner & 2 ? b.least : b.most;
        const int64_t value = op == '+' ? x + y : op == '-' ? x - y : x * y;
        least = MIN(least, value);
        most = MAX(most, value);
    }
    return least > INT32_MIN && most <= INT32_MAX
               ? expression(writer, g_strdup_printf("(%s %c %s)", a.text, op, b.text), least, most)
               : expression(writer,
                            g_strdup_printf("(i32)((u32)%s %c (u32)%s)", a.text, op, b.text),
                            INT32_MIN, INT32_MAX);
}

static Expression shifted(Writer *writer, Expression a) {
    static const uint32_t AMOUNTS[] = {1, 1, 2, 2, 3, 4, 6, 7, 8, 8, 9, 14, 15, 15, 16, 17};
    const uint32_t by = AMOUNTS[below(writer, G_N_ELEMENTS(AMOUNTS))];
    if (below(writer, 3))
        a = arithmetic(writer, a, '+', number(writer, (1 << by >> 1) - (below(writer, 8) == 0)));
    return expression(writer, g_strdup_printf("(%s >> %u)", a.text, by), a.least >> by,
                      a.most >> by);
}

static Expression clamped(Writer *writer, Expression a, const Element *to) {
    const int64_t least = MAX(to->least, -INT32_MAX) + (below(writer, 8) == 0);
    const int64_t most = to->most >> (below(writer, 6) ? 0 : below(writer, 7));
    return expression(writer,
                      g_strdup_printf(below(writer, 2) ? "min(max(%1$s, %2$d), %3$d)"
                                                       : "max(min(%1$s, %3$d), %2$d)",
                                      a.text, (int)least, (int)most),
                      CLAMP(a.least, least, most), CLAMP(a.most, least, most));
}

static Expression term(Writer *writer, uint32_t depth) {
    if (depth == 0)
        return input(writer);
    const Expression a = term(writer, depth - 1);
    const uint32_t kind = below(writer, 16);
    if (kind < 3)
        return arithmetic(writer, a, '*', weight(writer));
    if (kind < 5)
        return shifted(writer, a);
    if (kind == 5)
        return clamped(writer, a, &ELEMENTS[below(writer, G_N_ELEMENTS(ELEMENTS))]);
    if (kind == 6) {
        const uint32_t mask = (2U << below(writer, 16)) - 1;
        return expression(writer, g_strdup_printf("(%s & %u)", a.text, mask), 0, mask);
    }
    const Expression b = term(writer, below(writer, depth));
    const Expression both = arithmetic(writer, a, "+++--"[kind % 5], b);
    if (kind == 8 && both.least > INT32_MIN)
        return expression(writer, g_strdup_printf("magnitude(%s)", both.text), 0,
                          MAX(-both.least, both.most));
    if (kind == 7)
        return expression(writer, g_strdup_printf("(%s > %s)", a.text, b.text), 0, 1);
    if (kind == 9)
        return expression(writer,
                          g_strdup_printf("(%s < %s ? %s : %s)", input(writer).text,
                                          weight(writer).text, a.text, b.text),
                          MIN(a.least, b.least), MAX(a.most, b.most));
    return both;
}

static Expression result(Writer *writer, const Element *element) {
    Expression value = term(writer, 1 + below(writer, 3));
    value = below(writer, 2) ? shifted(writer, value) : value;
    return below(writer, 2) ? clamped(writer, value, element) : value;
}

// It stores one field, or several that may be worked out alike, or else sums.
static void write_kernel(GString *out, GString *spans, Random *random, uint32_t index) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Writer writer = {{random_next(random)}, texts};
    const Element *output = &ELEMENTS[below(&writer, G_N_ELEMENTS(ELEMENTS))];
    writer.inputs[0] = &ELEMENTS[below(&writer, G_N_ELEMENTS(ELEMENTS))];
    writer.inputs[1] =
        below(&writer, 3) ? writer.inputs[0] : &ELEMENTS[below(&writer, G_N_ELEMENTS(ELEMENTS))];
    writer.stride = below(&writer, 2) ? 1 : 1 + below(&writer, 4);
    const uint32_t fields = below(&writer, 2) ? 1 : below(&writer, writer.stride + 1);
    const bool are_alike = below(&writer, 2);
    const uint32_t gap = fields > 0 && fields < 4 && below(&writer, 6) == 0;
    g_string_append_printf(
        out, "KERNEL(kernel%u, %s, %s, %s) {\n  u32 sum = k;\n  for (int i = 0; i < n; i++) {\n",
        index, fields ? output->name : "u32", writer.inputs[0]->name, writer.inputs[1]->name);
    if (fields == 0)
        g_string_append_printf(out, "    sum %c= %s;\n", "++-"[index % 3],
                               term(&writer, 1 + index % 2).text);
    const Random start = writer.random;
    for (uint32_t field = 0; field < fields; field++) {
        writer.random = are_alike ? start : writer.random;
        writer.offset = are_alike ? field * (writer.stride / fields) : 0;
        g_string_append_printf(out, "    d[%u * i + %u] = %s;\n", fields + gap, field,
                               result(&writer, output).text);
    }
    g_string_append(out, fields ? "  }\n}\n" : "  }\n  *d = sum;\n}\n");
    g_string_append_printf(spans, "{{sizeof(%s), %u, 0, %u}", fields ? output->name : "u32",
                           fields + gap, MAX(fields, 1));
    for (uint32_t i = 0; i < 2; i++)
        g_string_append_printf(spans, ", {sizeof(%s), %u, %u, %u}", writer.inputs[i]->name,
                               writer.stride, writer.first[i], writer.end[i]);
    g_string_append(spans, "},\n");
}

GString *random_kernels(Random *random, uint32_t count) {
    GString *out = g_string_new("#include \"kernels.h\"\n");
    g_autoptr(GString) spans = g_string_new("");
    for (uint32_t i = 0; i < count; i++)
        write_kernel(out, spans, random, i);
    g_string_append_printf(out, "const Span SPANS[][3] = {%s};\n", spans->str);
    g_string_append(out, "const int LENGTHS[] = {700, 699, 525, 287, 64, 3};\n");
    g_string_append(out, "Kernel *const KERNELS[] = {");
    for (uint32_t i = 0; i < count; i++)
        g_string_append_printf(out, "(Kernel *)kernel%u, ", i);
    return g_string_append(out, "0};\n");
}

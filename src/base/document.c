#include "base/document.h"

#include <string.h>

enum {
    MAX_LINE_BYTES = 4096,
    MAX_LINES = 4000000,
    MAX_STANZA_LINES = 4096,
    MAX_LOOPS = 8192,
    MAX_STANZA_LOOPS = 16,
    NAME_STEPS = 16, // what a `$NAME` costs, beside a plain byte
// A fuzzer would spend all its time on inputs that are just within these.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    MAX_REPEATS = 4096,
    MAX_EXPANSION_STEPS = 1 << 20,
#else
    MAX_REPEATS = 250000,
    MAX_EXPANSION_STEPS = 1 << 27,
#endif
};

// `For A B: a b | c d` gives the names A and B two choices, which they take together.
typedef struct {
    GStrv names;
    GPtrArray *choices; // of GStrv, one value for each name
} Loop;

typedef struct {
    Document *document;
    GPtrArray *loops; // newest last; a newer one hides an older one's names
    GArray *starts;   // of guint: where each stanza begins in `document->lines`
    uint32_t repeats; // the stanzas that loops have added
    // Bytes read and names compared. Choices that are empty can take any time and give no text.
    size_t steps;
} Reader;

bool line_fail(const Line *line, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%u: %s", line->path, line->number, message);
}

bool line_has_key(const Line *line, const char *key) {
    return line->key && g_str_equal(line->key, key);
}

bool line_number_value(const Line *line, uint32_t most, uint32_t *value, GError **error) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(line->text, 10, 0, most, &number, NULL))
        return line_fail(line, error, "'%s:' takes a number from 0 to %u", line->key, most);
    *value = (uint32_t)number;
    return true;
}

const Line *stanza_find(Stanza stanza, const char *key) {
    for (size_t i = 0; i < stanza.count; i++)
        if (line_has_key(&stanza.lines[i], key))
            return &stanza.lines[i];
    return NULL;
}

const Line *stanza_require(Stanza stanza, const char *key, const Line *where, GError **error) {
    const Line *line = stanza_find(stanza, key);
    if (!line)
        line_fail(where, error, "a '%s:' line is missing", key);
    return line;
}

bool stanza_check(Stanza stanza, const char *const *keys, bool has_body, GError **error) {
    for (size_t i = 0; i < stanza.count; i++) {
        const Line *line = &stanza.lines[i];
        if (!line->key && !has_body)
            return line_fail(line, error, "expected 'Key: value', found '%s'", line->text);
        if (line->key && !g_strv_contains(keys, line->key))
            return line_fail(line, error, "unknown key '%s:'", line->key);
        if (line->key && stanza_find(stanza, line->key) != line)
            return line_fail(line, error, "'%s:' is given twice", line->key);
    }
    return true;
}

Stanza stanza_body_after(Stanza stanza, const Line *line) {
    Stanza body = {line + 1, 0};
    while (body.lines + body.count < stanza.lines + stanza.count && !body.lines[body.count].key)
        body.count++;
    return body;
}

static void loop_free(gpointer data) {
    Loop *loop = data;
    g_strfreev(loop->names);
    g_ptr_array_unref(loop->choices);
    g_free(loop);
}

static GStrv split_words(const char *text) {
    return g_regex_split_simple("\\s+", text, 0, 0);
}

static GStrv split_at_bars(const char *text) {
    GStrv parts = g_regex_split_simple("(?<!\\\\)\\|", text, 0, 0);
    for (GStrv part = parts; *part; part++) {
        GString *plain = g_string_new(g_strstrip(*part));
        g_string_replace(plain, "\\|", "|", 0);
        g_free(*part);
        *part = g_string_free(plain, FALSE);
    }
    return parts;
}

// Takes `values`.
static bool add_choice(Loop *loop, GStrv values, const char *text, const Line *line,
                       GError **error) {
    const guint width = g_strv_length(loop->names);
    g_ptr_array_add(loop->choices, values);
    return g_strv_length(values) == width ||
           line_fail(line, error, "the choice '%s' needs %u value(s)", text, width);
}

// The choices are on the line itself, or else in the rows after it, up to `end`.
static bool define_loop(Reader *reader, const Line *line, const Line *end, GError **error) {
    if (reader->loops->len == MAX_LOOPS)
        return line_fail(line, error, "more than %d 'For' lines", MAX_LOOPS);
    Loop *loop = g_new(Loop, 1);
    loop->names = split_words(line->key + strlen("For "));
    loop->choices = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(reader->loops, loop);
    const bool has_one_name = g_strv_length(loop->names) == 1;
    g_auto(GStrv) choices = split_at_bars(line->text);
    for (GStrv choice = choices; *choice; choice++)
        if (!add_choice(loop,
                        has_one_name ? g_strdupv((char *[]){*choice, NULL}) : split_words(*choice),
                        *choice, line, error))
            return false;
    for (const Line *row = line + 1; row < end; row++)
        if (!add_choice(loop, split_at_bars(row->text), row->text, row, error))
            return false;
    return loop->choices->len > 0 || line_fail(line, error, "'For' needs at least one choice");
}

// The loops that a stanza mentions, and the choice that each stands at.
typedef struct {
    const Loop *loops[MAX_STANZA_LOOPS];
    guint choices[MAX_STANZA_LOOPS];
    size_t count;
} Odometer;

// The choice that `loop` stands at. NULL if it is one loop too many.
static GStrv odometer_choice(Odometer *odometer, const Loop *loop) {
    size_t wheel = 0;
    while (wheel < odometer->count && odometer->loops[wheel] != loop)
        wheel++;
    if (wheel == MAX_STANZA_LOOPS)
        return NULL;
    odometer->loops[wheel] = loop;
    odometer->count = MAX(odometer->count, wheel + 1);
    return loop->choices->pdata[odometer->choices[wheel]];
}

// Which loops come after a wheel may depend on its choice, so they are found anew.
static bool odometer_advance(Odometer *odometer) {
    for (; odometer->count > 0; odometer->count--) {
        const size_t wheel = odometer->count - 1;
        if (++odometer->choices[wheel] < odometer->loops[wheel]->choices->len)
            return true;
        odometer->choices[wheel] = 0;
    }
    return false;
}

typedef struct {
    Reader *reader;
    Odometer *odometer;
    const Line *line;
    GString *text;
} Substitution;

// Looks among the first `*limit` loops, and lowers that to the place of the one found.
static const char *value_of(const Substitution *work, const char *name, guint *limit,
                            GError **error) {
    while (*limit > 0) {
        const Loop *loop = work->reader->loops->pdata[--*limit];
        for (size_t column = 0; loop->names[column]; column++) {
            work->reader->steps++;
            if (!g_str_equal(loop->names[column], name))
                continue;
            GStrv choice = odometer_choice(work->odometer, loop);
            if (!choice)
                line_fail(work->line, error, "the stanza uses more than %d 'For' lines",
                          MAX_STANZA_LOOPS);
            return choice ? choice[column] : NULL;
        }
    }
    line_fail(work->line, error, "no 'For' line above defines $%s", name);
    return NULL;
}

static bool append_expanded(const Substitution *work, const char *text, guint loop_count,
                            GError **error) {
    for (const char *at = text; *at; at++) {
        const size_t length = *at == '$' ? strspn(at + 1, G_CSET_A_2_Z) : 0;
        if (work->text->len > MAX_LINE_BYTES)
            return line_fail(work->line, error, "expands to more than %d bytes", MAX_LINE_BYTES);
        work->reader->steps += length ? NAME_STEPS + length : 1;
        if (work->reader->steps > MAX_EXPANSION_STEPS)
            return line_fail(work->line, error, "the 'For' lines expand to too much text");
        if (length == 0) {
            g_string_append_c(work->text, *at);
            continue;
        }
        g_autofree char *name = g_strndup(at + 1, length);
        guint above = loop_count;
        const char *value = value_of(work, name, &above, error);
        if (!value || !append_expanded(work, value, above, error))
            return false;
        at += length;
    }
    return true;
}

static bool substitute(Reader *reader, Odometer *odometer, Line *line, GError **error) {
    if (!strchr(line->text, '$'))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!append_expanded(&(Substitution){reader, odometer, line, text}, line->text,
                         reader->loops->len, error))
        return false;
    line->text = g_string_chunk_insert_const(reader->document->strings, text->str);
    return true;
}

static bool expand_stanza(Reader *reader, const Line *lines, size_t count, GError **error) {
    GArray *expanded = reader->document->lines;
    if (count > MAX_STANZA_LINES)
        return line_fail(lines, error, "this '%s:' has more than %d lines", lines->key,
                         MAX_STANZA_LINES);
    Odometer odometer = {0};
    for (;;) {
        g_array_append_val(reader->starts, expanded->len);
        for (size_t i = 0; i < count; i++) {
            Line line = lines[i];
            if (!substitute(reader, &odometer, &line, error))
                return false;
            g_array_append_val(expanded, line);
        }
        if (expanded->len > MAX_LINES)
            return line_fail(lines, error, "expands to more than %d lines", MAX_LINES);
        if (!odometer_advance(&odometer))
            return true;
        if (++reader->repeats > MAX_REPEATS)
            return line_fail(lines, error, "the 'For' lines make more than %d repeats",
                             MAX_REPEATS);
    }
}

static void split_key(Line *line, char *text) {
    const size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " ");
    line->text = text;
    if (!g_ascii_isupper(*text) || text[length] != ':')
        return;
    text[length] = '\0';
    line->key = g_strchomp(text);
    line->text = g_strchug(text + length + 1);
}

static bool split_lines(Document *document, const char *text, size_t size, GArray *lines,
                        GError **error) {
    Line place = document->start;
    for (const char *at = text, *end = text + size; at < end; place.number++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const gssize length = (newline ? newline : end) - at;
        if (memchr(at, '\0', (size_t)length))
            return line_fail(&place, error, "not UTF-8 text; save the file as UTF-8");
        if (place.number > MAX_LINES)
            return line_fail(&place, error, "more than %d lines", MAX_LINES);
        char *copy = g_string_chunk_insert_len(document->strings, at, MIN(length, MAX_LINE_BYTES));
        if (strchr(g_strchomp(copy), '\r'))
            return line_fail(&place, error, "stray carriage return; end lines with LF or CRLF");
        copy[strcspn(copy, ";")] = '\0';
        if (length > MAX_LINE_BYTES)
            return line_fail(&place, error, "line is longer than %d bytes", MAX_LINE_BYTES);
        if (!g_utf8_validate(copy, -1, NULL))
            return line_fail(&place, error, "not UTF-8 text; save the file as UTF-8");

        Line line = place;
        split_key(&line, g_strstrip(copy));
        if (!line.key && strstr(line.text, "\u00A0"))
            return line_fail(&place, error, "no-break space; use a plain one");
        if (line.key || *line.text)
            g_array_append_val(lines, line);
        at += length + (newline != NULL);
    }
    return true;
}

static bool read_format(Document *document, const DocumentFormat *format, GError **error) {
    const Line *line = &document->start;
    g_auto(GStrv) words = split_words(line_has_key(line, "Format") ? line->text : "");
    guint64 version = 0;
    if (g_strv_length(words) != 2 || !g_str_equal(words[0], format->kind) ||
        !g_ascii_string_to_unsigned(words[1], 10, 1, UINT32_MAX, &version, NULL))
        return line_fail(line, error, "expected 'Format: %s %u' as the first line%s%s",
                         format->kind, format->version, words[0] ? ", not " : "",
                         words[0] ? line->text : "");
    document->version = (uint32_t)version;
    return version <= format->version ||
           line_fail(line, error, "'%s' needs a newer Foldry; this one reads up to version %u",
                     line->text, format->version);
}

static bool is_loop(const Line *line) {
    return line->key && g_str_has_prefix(line->key, "For ");
}

static bool opens_stanza(const Line *line, const DocumentFormat *format) {
    return line->key && g_strv_contains(format->openers, line->key);
}

static bool read_stanzas(Reader *reader, const Line *line, const Line *end,
                         const DocumentFormat *format, GError **error) {
    while (line < end) {
        const Line *next = line + 1;
        if (is_loop(line)) {
            while (next < end && !next->key && !*line->text)
                next++;
            if (!define_loop(reader, line, next, error))
                return false;
        } else if (opens_stanza(line, format)) {
            while (next < end && !is_loop(next) && !opens_stanza(next, format))
                next++;
            if (!expand_stanza(reader, line, (size_t)(next - line), error))
                return false;
        } else if (reader->starts->len == 0 && reader->document->lines->len < MAX_STANZA_LINES) {
            g_array_append_vals(reader->document->lines, line, 1);
        } else {
            return line_fail(line, error, "expected '%s:' here", format->openers[0]);
        }
        line = next;
    }
    return true;
}

static void index_stanzas(Document *document, GArray *starts) {
    document->stanza_count = starts->len;
    document->stanzas = g_new(Stanza, starts->len);
    g_array_append_val(starts, document->lines->len);
    const Line *lines = (const Line *)document->lines->data;
    const guint *start = (const guint *)starts->data;
    document->header = (Stanza){lines, start[0]};
    for (size_t i = 0; i < document->stanza_count; i++)
        document->stanzas[i] = (Stanza){lines + start[i], start[i + 1] - start[i]};
}

Document *document_parse(const char *path, const char *text, size_t size,
                         const DocumentFormat *format, GError **error) {
    g_autoptr(Document) document = g_new0(Document, 1);
    document->strings = g_string_chunk_new(MAX_LINE_BYTES);
    document->lines = g_array_sized_new(FALSE, FALSE, sizeof(Line), 1);
    document->start = (Line){g_string_chunk_insert(document->strings, path), 1, NULL, ""};
    g_autoptr(GArray) raw = g_array_new(FALSE, FALSE, sizeof(Line));
    if (!split_lines(document, text, size, raw, error))
        return NULL;
    const Line *lines = (const Line *)raw->data;
    if (raw->len == 0) {
        line_fail(&document->start, error, "the file is empty; expected 'Format: %s %u'",
                  format->kind, format->version);
        return NULL;
    }
    document->start = lines[0];
    g_autoptr(GPtrArray) loops = g_ptr_array_new_with_free_func(loop_free);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint));
    Reader reader = {.document = document, .loops = loops, .starts = starts};
    if (!read_format(document, format, error) ||
        !read_stanzas(&reader, lines + 1, lines + raw->len, format, error))
        return NULL;
    index_stanzas(document, starts);
    return g_steal_pointer(&document);
}

void document_free(Document *document) {
    g_free(document->stanzas);
    g_array_unref(document->lines);
    g_string_chunk_free(document->strings);
    g_free(document);
}

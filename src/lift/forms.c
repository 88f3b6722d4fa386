#include "lift/forms.h"

#include "ir/bytes.h"
#include "target/syntax.h"

#include <stdio.h>
#include <string.h>

extern const EmbeddedFile FORM_FILES[];

static const DocumentFormat FORMAT = {"foldry-forms", 1, (const char *const[]){"Form", NULL}};

bool syntax_next(const char **syntax, Token *token) {
    const char *at = *syntax + strspn(*syntax, "'");
    size_t kind = 0;
    while (g_ascii_islower(at[kind]))
        kind++;
    const bool is_number = at[0] == 'C' && (g_ascii_isdigit(at[1]) || at[1] == 'S' || at[1] == 'F');
    const size_t name = is_number         ? 2
                        : at[kind] == '%' ? 1 + strspn(at + kind + 1, G_CSET_a_2_z)
                                          : 0;
    *token = (Token){.literal = (char)(name ? 0 : *at)};
    *syntax = at + (name ? kind + name : *at != 0);
    if (name) {
        memcpy(token->kind, at, MIN(kind, MAX_NAME - 1));
        memcpy(token->name, at + kind, MIN(name, MAX_NAME - 1));
    }
    return *at;
}

static char *longest_literal(const char *syntax) {
    g_autoptr(GString) run = g_string_new(NULL);
    char *longest = g_strdup("");
    for (Token token; syntax_next(&syntax, &token);) {
        if (token.literal && token.literal != ' ')
            g_string_append_c(run, token.literal);
        else
            g_string_truncate(run, 0);
        if (run->len > strlen(longest)) {
            g_free(longest);
            longest = g_strdup(run->str);
        }
    }
    return longest;
}

static bool read_roles(const Line *line, Roles *roles, GError **error) {
    static const struct {
        const char *word;
        Roles roles;
    } WORDS[] = {{"pad", ROLE_PAD},
                 {"pacm", ROLE_PACM},
                 {"sign", ROLE_SIGN},
                 {"authenticate", ROLE_AUTHENTICATE},
                 {"a", 0},
                 {"b", ROLE_B_KEY},
                 {"pc", ROLE_PC},
                 {"call", ROLE_CALL}};
    g_auto(GStrv) words = g_strsplit(line->text, " ", -1);
    for (GStrv word = words; *word; word++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(WORDS) && !g_str_equal(WORDS[i].word, *word))
            i++;
        if (i == G_N_ELEMENTS(WORDS))
            return line_fail(line, error, "no role is called '%s'", *word);
        *roles |= WORDS[i].roles;
    }
    return true;
}

static bool read_form(const Document *document, Stanza stanza, Form *form, GError **error) {
    static const char *const KEYS[] = {"Form", "Is",   "Type",  "Alignment", "Element",
                                       "Step", "Most", "Roles", NULL};
    const Line *kind = stanza_find(stanza, "Is");
    const Line *alignment = stanza_find(stanza, "Alignment");
    const Line *element = stanza_find(stanza, "Element");
    const Line *roles = stanza_find(stanza, "Roles");
    const Line *step = stanza_find(stanza, "Step");
    const Line *most = stanza_find(stanza, "Most");
    const Line *type = stanza_find(stanza_find(stanza, "Type") ? stanza : document->header, "Type");
    const Line *last_key = stanza.lines;
    while (last_key + 1 < stanza.lines + stanza.count && last_key[1].key)
        last_key++;
    *form = (Form){.syntax = stanza.lines->text,
                   .line = stanza.lines,
                   .kind = kind ? kind->text : "",
                   .alignment = !alignment                                ? ALIGNMENT_ANY
                                : g_str_equal(alignment->text, "rounded") ? ALIGNMENT_ROUNDED
                                                                          : ALIGNMENT_REQUIRED,
                   .step = 1,
                   .meaning = stanza_body_after(stanza, last_key),
                   .keyword = longest_literal(stanza.lines->text)};
    const char *text = type->text;
    return stanza_check(stanza, KEYS, true, error) &&
           (!element || line_number_value(element, MAX_LANES, &form->element, error)) &&
           (!roles || read_roles(roles, &form->roles, error)) &&
           (!step || line_number_value(step, MAX_LANES, &form->step, error)) &&
           (!most || line_number_value(most, MAX_LANES, &form->most, error)) &&
           (type_scan(&text, &form->t) || line_fail(type, error, "expected a type"));
}

// ---- Records

// A user's syntax may name a register that cannot hold its operand.
static bool fits_registers(const Isa *isa, const WrittenSyntax *way, const Record *record) {
    for (uint8_t i = 0; i <= record->signature.arity; i++) {
        const WrittenOperand *operand = &way->operands[i];
        const RegisterFile *file = isa->files;
        while (file < isa->files + FILE_COUNT && !strchr(file->letters, operand->letter))
            file++;
        if (operand->register_count > 0 &&
            (file == isa->files + FILE_COUNT || operand->register_count > MAX_LISTED_REGISTERS ||
             (file->type.bits == 1) != (operand->type.bits == 1) ||
             type_byte_count(operand->type) >
                 operand->register_count * type_byte_count(file->type)))
            return false;
    }
    return true;
}

// Of two that are written alike the first is taken, unless their immediates may tell them apart.
static void add_record_forms(Forms *forms, const Record *record, Type t, GHashTable *written) {
    const char *other_vectors = forms->isa->other_vectors;
    if (other_vectors && strstr(target_class_of(forms->target, t)->features, other_vectors))
        return;
    g_autoptr(GArray) ways = syntax_write_out(forms->target, record, t);
    for (guint i = 0; i < ways->len; i++) {
        const WrittenSyntax *way = &g_array_index(ways, WrittenSyntax, i);
        if (!fits_registers(forms->isa, way, record))
            continue;
        char *syntax = g_string_chunk_insert_const(forms->syntaxes, way->text);
        if (!g_hash_table_add(written, syntax) && !strchr(syntax, 'C'))
            continue;
        const Form form = {.syntax = syntax,
                           .record = record,
                           .destination = way->destination,
                           .kind = "",
                           .t = t,
                           .step = 1,
                           .keyword = longest_literal(syntax)};
        g_array_append_val(forms->all, form);
    }
}

// ---- The whole

// The files are built in, so a fault in one is a bug. The forms point into the document.
static void add_file_forms(Forms *forms, const char *name) {
    const EmbeddedFile *file = embedded_find(FORM_FILES, name);
    GError *error = NULL;
    const Document *document =
        document_parse(file->name, file->text, strlen(file->text), &FORMAT, &error);
    g_assert_no_error(error);
    for (size_t i = 0; i < document->stanza_count; i++) {
        Form form;
        read_form(document, document->stanzas[i], &form, &error);
        g_assert_no_error(error);
        g_array_append_val(forms->all, form);
    }
    g_ptr_array_add(forms->documents, (gpointer)document);
}

static void add_records(Forms *forms, uint32_t first, uint32_t end) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (const Record *record = forms->target->records + first;
         record < forms->target->records + end; record++)
        for (uint32_t i = 0; i < record->types.count; i++)
            add_record_forms(forms, record, record->types.types[i], written);
}

// A user's records come last, and so cannot change what a known instruction means.
static gpointer read_forms(gpointer data) {
    const Target *target = data;
    Forms *forms = g_new(Forms, 1);
    *forms = (Forms){target,
                     isa_at_vscale(isa_of(target), 1),
                     g_array_new(FALSE, TRUE, sizeof(Form)),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_ptr_array_new(),
                     g_string_chunk_new(BUFSIZ)};
    const Target *built_in = target;
    while (built_in->base)
        built_in = built_in->base;
    add_records(forms, 0, built_in->callees.count);
    add_file_forms(forms, target->name);
    if (forms->isa->scalable_forms)
        add_file_forms(forms, forms->isa->scalable_forms);
    add_records(forms, built_in->callees.count, target->callees.count);
    for (guint i = 0; i < forms->all->len; i++) {
        Form *form = &g_array_index(forms->all, Form, i);
        if (!g_hash_table_contains(forms->by_kind, form->kind))
            g_hash_table_insert(forms->by_kind, (gpointer)form->kind, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(forms->by_kind, form->kind), form);
    }
    return forms;
}

const Forms *forms_of(const Target *target) {
    static GOnce all[MAX_TARGETS];
    size_t index = 0;
    while (TARGETS[index] != target)
        index++;
    return g_once(&all[index], read_forms, (gpointer)target);
}

// The build's generator of built-in targets: `foldry-bake-targets OUT.c FILE.target...`. To parse
// a target at run time would take longer than to rewrite most modules.
//
// Every initializer is positional, so the compiler names a field that is missing here.
#include "target/target.h"

#include <inttypes.h>
#include <stdio.h>

static void print_text(GString *out, const char *text) {
    g_autofree char *escaped = g_strescape(text ? text : "", NULL);
    g_string_append_printf(out, text ? "\"%s\"," : "NULL,%s", escaped);
}

static void print_texts(GString *out, const char *const *texts, size_t count) {
    g_string_append_c(out, '{');
    for (size_t i = 0; i < count; i++)
        print_text(out, texts[i]);
    g_string_append(out, "},");
}

static void print_type(GString *out, Type type) {
    g_string_append_printf(out, "{%d,%u,%u},", type.kind, type.bits, type.lanes);
}

static void print_types(GString *out, const Type *types, size_t count) {
    g_string_append_c(out, '{');
    for (size_t i = 0; i < MAX(count, 1); i++)
        print_type(out, types[i]);
    g_string_append(out, "},");
}

static void print_type_list(GString *out, const TypeList *list) {
    g_string_append_c(out, '{');
    print_types(out, list->types, list->count);
    g_string_append_printf(out, "%u},", list->count);
}

static void print_signature(GString *out, const Signature *signature) {
    g_string_append_c(out, '{');
    print_text(out, signature->name);
    print_type(out, signature->result);
    print_types(out, signature->operands, signature->arity);
    g_string_append_printf(out, "%u,%u,%u},", signature->arity, signature->immediates,
                           signature->commutes_at);
}

static void print_graph(GString *out, const Graph *graph) {
    g_string_append(out, "&(Graph){(Term[]){");
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        g_string_append_printf(out, "{(Bits)%" PRIu64 "U<<64|%" PRIu64 "U,",
                               (uint64_t)(term->imm >> 64), (uint64_t)term->imm);
        print_type(out, term->type);
        g_string_append_printf(out, "%d,%u,%u,%d,{%u,%u,%u,%u}},", term->op, term->flags,
                               term->arity, term->is_compile_time, term->operands[0],
                               term->operands[1], term->operands[2], term->operands[3]);
    }
    g_string_append_printf(out, "},%u,0,NULL,NULL},", graph->count);
}

static void print_record(GString *out, const Record *record) {
    g_string_append(out, "\n{");
    print_signature(out, &record->signature);
    print_type_list(out, &record->types);
    print_texts(out, record->operand_names, MAX_OPERANDS);
    print_text(out, record->syntax);
    print_texts(out, record->syntaxes, WIDTH_COUNT);
    print_text(out, record->selects);
    print_text(out, record->definition);
    g_string_append_printf(out, "%u,%u,%u,", record->cost, record->unit, record->turns);
    print_texts(out, record->features, WIDTH_COUNT);
    print_texts(out, record->intrinsics, WIDTH_COUNT);
    print_text(out, record->access);
    print_text(out, record->sticky_flag);
    g_string_append_printf(out, "%u,%u,%d,%d,%d,%u,%u,%d,%d,%d,{%u,%u},", record->overloads,
                           record->first_overload, record->has_words, record->repeats_scalar,
                           record->splats_scalar, record->field_bits, record->halves, record->deals,
                           record->passes_scalars, record->is_lanewise, record->parts[0],
                           record->parts[1]);
    print_graph(out, record->graph);
    g_string_append_printf(out, "%uU,%uU,%uU},", record->meaning, record->precondition,
                           record->spelling);
}

static void print_class(GString *out, const RegisterClass *registers) {
    g_string_append(out, "\n{");
    print_text(out, registers->name);
    print_type_list(out, &registers->types);
    print_text(out, registers->features);
    print_text(out, registers->implied);
    g_string_append_printf(out, "%u,%u,", registers->zero_cost, registers->constant_cost);
    print_text(out, registers->suffix);
    print_text(out, registers->typecast);
    g_string_append_c(out, '{');
    for (const Unit *unit = registers->units; unit < registers->units + MAX_UNITS; unit++) {
        print_text(g_string_append_c(out, '{'), unit->name);
        g_string_append_printf(out, "%u},", unit->count);
    }
    g_string_append_printf(out, "},%u,{", registers->most_fields);
    const Notation *notation = &registers->notation;
    print_texts(out, notation->letters, WIDTH_COUNT);
    print_text(out, notation->vector);
    print_text(out, notation->single);
    print_text(out, notation->pair);
    print_text(out, notation->condition);
    g_string_append(out, "}},");
}

static void print_target(GString *out, const Target *target) {
    g_string_append(out, "&(Target){");
    const char *const texts[] = {target->name, target->triple, target->cpu, target->features,
                                 target->models};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        print_text(out, texts[i]);
    g_string_append_printf(out, "%d,(RegisterClass[]){", target->has_packets);
    for (uint32_t i = 0; i < target->class_count; i++)
        print_class(out, &target->classes[i]);
    g_string_append_printf(out, "},%u,(Record[]){", target->class_count);
    for (uint32_t i = 0; i < target->callees.count; i++)
        print_record(out, &target->records[i]);
    g_string_append(out, "},{(Signature[]){\n");
    for (uint32_t i = 0; i < target->callees.count; i++)
        print_signature(out, &target->records[i].signature);
    g_string_append_printf(out, "},%u},NULL,NULL},\n", target->callees.count);
}

static bool bake(int count, char **arguments, GError **error) {
    if (count < 2 || count - 2 > MAX_TARGETS)
        return fail(error, "usage: foldry-bake-targets OUT.c FILE.target...");
    g_autoptr(GString) out =
        g_string_new("#include \"target/target.h\"\n\nconst Target *TARGETS[] = {\n");
    for (int i = 2; i < count; i++) {
        g_autoptr(GString) text = file_read(arguments[i], error);
        g_autoptr(Target) target = text ? target_parse(arguments[i], text->str, error) : NULL;
        if (!target)
            return false;
        print_target(out, target);
    }
    g_string_append(out, "NULL};\n");
    return file_write(arguments[1], out->str, out->len, error);
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    if (bake(count, arguments, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 2;
}

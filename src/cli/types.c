#include "cli/types.h"

bool types_option_parse(const char *names, TypeList *types, GError **error) {
    if (type_list_parse(names, types, error))
        return true;
    g_prefix_error(error, "--types: ");
    return false;
}

bool family_choose_types(const Family *family, const char *names, const Machine *machine,
                         TypeList *types, GError **error) {
    if (names)
        return types_option_parse(names, types, error);
    TypeList fixed = {0};
    for (uint32_t i = 0; i < family->types.count; i++)
        if (!type_is_scalable(family->types.types[i]))
            fixed.types[fixed.count++] = family->types.types[i];
    const bool takes_all = fixed.count == 0 || target_is_generic(machine->target) ||
                           target_vector_class(machine->target, TYPE_SCALABLE, machine->enabled);
    *types = takes_all ? family->types : fixed;
    return true;
}

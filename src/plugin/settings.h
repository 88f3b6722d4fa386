// What the plugins for LLVM and GCC may do. It comes from the environment: clang, opt, llc, lld and
// gcc each pass options to a plugin in another way, if at all.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Settings Settings;

// Reads FOLDRY_DISABLE and FOLDRY_LIMIT, and gives `warn` what is wrong with them.
Settings *settings_read(const uint32_t *tables, void (*warn)(void *context, const char *message),
                        void *context);
void settings_free(Settings *settings);

bool settings_allow(const Settings *settings, uint32_t rule);
// Counts a rewrite towards the limit. Gives the rule's name, which lasts until the next call.
const char *settings_count(Settings *settings, uint32_t rule);

#ifdef __cplusplus
}
#endif

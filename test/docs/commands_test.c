// Runs each command of each `sh` block of the manual, a page at a time in a folder of its own. One
// that should not succeed says so, as in `# exits 1`. A sanitized build has too few of the parts.
#include "support/support.h"

#ifdef BUILD_DIR

TestSuite(docs, .init = enter_scratch, .fini = leave_scratch);

// Whatever a command writes, even under build/ or ~, stays here. Nothing is installed as root.
static const char LAY_OUT[] =
    "rm -rf page; mkdir -p page/build page/bin; cd page; ln -s \"$0\"/examples \"$0\"/rules .;"
    "ln -s \"$1\"/foldry \"$1\"/foldry-*.so \"$1\"/*.cmake build;"
    "ln -s \"$1\"/foldry bin; mkdir scripts;"
    "for s in \"$0\"/scripts/*; do "
    "  printf '#!/bin/sh\\nexec \"%s\" \"$@\"\\n' \"$s\" >scripts/\"${s##*/}\"; done;"
    "printf '#!/bin/sh\\n[ \"$1\" = apt ] && exec \"$@\" --simulate\\n' >bin/sudo;"
    "chmod +x scripts/* bin/sudo";

static void run_command(const char *page, const char *command) {
    // This is what runs the tests, and the fuzzers have a build of their own.
    if (g_str_has_prefix(command, "scripts/test") || g_str_has_prefix(command, "scripts/fuzz"))
        return;
    const char *claim = strstr(command, "# exits ");
    g_autofree char *script =
        g_strconcat("cd page; HOME=$PWD PATH=$PWD/bin:$PATH; ", command, NULL);
    g_auto(Output) output = run_program(ARGS("bash", "-o", "pipefail", "-c", script));
    cr_expect_eq(output.status, claim ? claim[strlen("# exits ")] - '0' : 0, "%s: %s\n%s%s", page,
                 command, output.out, output.err);
}

static guint run_page(const char *page) {
    run_successfully(ARGS("sh", "-ec", LAY_OUT, SOURCE_DIR, BUILD_DIR));
    g_autofree char *text = get_file(page);
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\\\n", "", 0);
    g_auto(GStrv) lines = g_strsplit(joined->str, "\n", -1);
    guint count = 0;
    bool is_inside = false;
    for (GStrv line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "```")) {
            is_inside = g_str_equal(*line, "```sh");
        } else if (is_inside && **line) {
            run_command(page, *line);
            count++;
        }
    }
    return count;
}

Test(docs, the_commands_of_the_readme_work) {
    cr_assert_gt(run_page(SOURCE_DIR "/README.md"), 5);
}

Test(docs, the_commands_of_the_manual_work) {
    g_autoptr(GDir) folder = g_dir_open(SOURCE_DIR "/docs", 0, NULL);
    guint count = 0;
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
        g_autofree char *page = g_build_filename(SOURCE_DIR, "docs", name, NULL);
        count += g_str_has_suffix(name, ".md") ? run_page(page) : 0;
    }
    cr_assert_gt(count, 15);
}

#endif

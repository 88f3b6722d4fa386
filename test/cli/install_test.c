// What `cmake --install` and the Debian package give. A sanitized build installs nothing.
#include "support/support.h"

#ifdef BUILD_DIR

TestSuite(install, .init = enter_scratch, .fini = leave_scratch);

static const char USER[] =
    "#include <foldry/foldry.h>\n#include <foldry/tables.h>\n"
    "int main(void) {\n  return !foldry_tables_are_readable(foldry_aarch64_tables);\n}\n";

static void shell(const char *script) {
    run_successfully(ARGS("bash", "-euc", script));
}

static void check_tree(void) {
    put_file("user.c", USER);
    put_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(User C)\nfind_package(Foldry 0.1 REQUIRED)\n"
        "add_executable(user user.c)\ntarget_link_libraries(user Foldry::foldry)\n");
    shell("cmake -G Ninja -B out -DCMAKE_PREFIX_PATH=\"$PWD/usr\"; cmake --build out; out/user");
    shell("export PKG_CONFIG_PATH=$(dirname \"$(find usr -name foldry.pc)\");"
          "cc user.c $(pkg-config --cflags --libs foldry) -o user; ./user;"
          "llc-22 -load-pass-plugin=\"$(pkg-config --variable=plugin foldry)\" -mcpu=hexagonv66 "
          "-mattr=+hvxv66,+hvx-length128b usr/share/foldry/examples/sort.ll -o - | grep vmin");
    shell("usr/bin/foldry compile usr/share/foldry/examples/sort.ll -o - | grep vmin");
    shell("usr/bin/foldry synth --family sext-cmp --types i8 -o - | grep Name:");
    shell(". usr/share/bash-completion/completions/foldry; COMP_WORDS=(usr/bin/foldry emit --pre); "
          "COMP_CWORD=2;"
          "_foldry; [ \"${COMPREPLY[*]}\" = --prefix ]; test -s usr/share/man/man1/foldry.1");
}

Test(install, gives_a_tree_that_works_wherever_it_is_moved) {
    run_successfully(ARGS("cmake", "--install", BUILD_DIR, "--prefix", "first"));
    shell("mv first usr");
    check_tree();
}

Test(install, the_debian_package_holds_the_same) {
    const char settings[] = BUILD_DIR "/CPackConfig.cmake";
    run_successfully(ARGS("cpack", "--config", settings, "-B", "."));
    shell("dpkg-deb --extract foldry_*.deb .");
    check_tree();
}

#endif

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

Test(install, a_cmake_project_gets_the_rewrites_with_and_without_ipo) {
    run_successfully(ARGS("cmake", "--install", BUILD_DIR, "--prefix", "usr"));
    put_file("flags.c", "typedef unsigned char Bytes __attribute__((vector_size(16)));\n"
                        "Bytes flags(Bytes a) { return -(a != 0); }\n");
    put_file("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.25)\nproject(User C)\n"
             "find_package(Foldry REQUIRED COMPONENTS plugin)\n"
             "foreach(name plain rewritten)\n  add_library(${name} SHARED flags.c)\n"
             "  target_link_options(${name} PRIVATE -nostdlib -fuse-ld=lld)\nendforeach()\n"
             "target_link_libraries(rewritten PRIVATE Foldry::plugin)\n");
    shell("for ipo in OFF ON; do"
          " cmake -G Ninja -B $ipo -DCMAKE_PREFIX_PATH=\"$PWD/usr\" -DCMAKE_BUILD_TYPE=Release"
          " -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_FLAGS=-Werror"
          " -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu "
          "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"
          " -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=$ipo; cmake --build $ipo;"
          " llvm-objdump-22 -d $ipo/librewritten.so | grep cmtst;"
          " llvm-objdump-22 -d $ipo/libplain.so | grep cmeq; done; grep -q flto ON/build.ninja");
    g_auto(Output) with_gcc = run_program(ARGS(
        "sh", "-c", "cmake -G Ninja -B gcc -DCMAKE_C_COMPILER=gcc -DCMAKE_PREFIX_PATH=$PWD/usr"));
    assert_contains(with_gcc.err, "needs Clang 22");
}

#ifdef FOLDRY_GCC_PLUGIN
Test(install, a_cmake_project_gets_them_with_gcc_too) {
    run_successfully(ARGS("cmake", "--install", BUILD_DIR, "--prefix", "usr"));
    put_file("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.25)\nproject(User C)\n"
             "find_package(Foldry REQUIRED COMPONENTS plugin)\n"
             "add_library(rewritten SHARED \"" SOURCE_DIR "/bench/cases/kernels/smooth.c\")\n"
             "target_link_libraries(rewritten PRIVATE Foldry::plugin)\n");
    shell("for ipo in OFF ON; do"
          " cmake -G Ninja -B $ipo -DCMAKE_PREFIX_PATH=\"$PWD/usr\" -DCMAKE_BUILD_TYPE=Release"
          " -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=" FOLDRY_GCC
          " -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=$ipo; cmake --build $ipo;"
          " llvm-objdump-22 -d $ipo/librewritten.so | grep urhadd; done; grep -q flto "
          "ON/build.ninja");
}
#endif

Test(install, the_debian_package_holds_the_same) {
    const char settings[] = BUILD_DIR "/CPackConfig.cmake";
    run_successfully(ARGS("cpack", "--config", settings, "-B", "."));
    shell("dpkg-deb --extract foldry_*.deb .");
    check_tree();
}

#endif

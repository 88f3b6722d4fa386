find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74)
pkg_check_modules(GIO REQUIRED IMPORTED_TARGET gio-2.0)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.36)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)

# LLVM's own CMake package needs a C++ compiler and every library that LLVM was built with.
find_program(LLVM_CONFIG NAMES llvm-config-22 REQUIRED)
foreach(part bindir includedir libdir)
    execute_process(COMMAND ${LLVM_CONFIG} --${part} OUTPUT_VARIABLE LLVM_${part}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${LLVM_libdir} REQUIRED)
add_library(LLVM::C SHARED IMPORTED)
set_target_properties(LLVM::C PROPERTIES IMPORTED_LOCATION ${LLVM_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${LLVM_includedir})

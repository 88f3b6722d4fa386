pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB sources CONFIGURE_DEPENDS support/*.c qemu/guest.c */*_test.c)
add_executable(foldry-tests ${sources})
target_include_directories(foldry-tests PRIVATE .)
target_compile_definitions(foldry-tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           FOLDRY_PROGRAM="$<TARGET_FILE:foldry>" LLVM_HEADERS="${LLVM_includedir}")
target_link_libraries(foldry-tests PRIVATE foldry_audit foldry_mine PkgConfig::CRITERION
                      PkgConfig::GIO PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::Z3 LLVM::C)
add_dependencies(foldry-tests foldry)
if(TARGET foldry-plugin)
    target_compile_definitions(foldry-tests PRIVATE FOLDRY_PLUGIN="$<TARGET_FILE:foldry-plugin>"
                               BUILD_DIR="${PROJECT_BINARY_DIR}")
    add_dependencies(foldry-tests foldry-plugin foldry-library)
endif()
if(TARGET foldry-gcc-plugin)
    target_compile_definitions(foldry-tests PRIVATE FOLDRY_GCC="${FOLDRY_GCC}"
                               FOLDRY_GCC_PLUGIN="$<TARGET_FILE:foldry-gcc-plugin>")
    add_dependencies(foldry-tests foldry-gcc-plugin)
endif()
add_test(NAME foldry-tests COMMAND foldry-tests)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# For a host that takes the shipped rules as they are.
set(drop_in ${PROJECT_BINARY_DIR}/library/foldry)
file(MAKE_DIRECTORY ${drop_in})
file(GLOB shipped_rules CONFIGURE_DEPENDS rules/*.aarch64.rules rules/*.hexagon.rules)
add_custom_command(OUTPUT ${drop_in}/tables.c ${drop_in}/tables.h DEPENDS foldry ${shipped_rules}
                   COMMAND foldry emit ${shipped_rules} -o ${drop_in}/tables.c VERBATIM)
add_library(foldry-library STATIC ${drop_in}/tables.c)
target_include_directories(foldry-library INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/library>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(foldry-library PROPERTIES OUTPUT_NAME foldry EXPORT_NAME foldry)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Foldry)
install(TARGETS foldry)
set(plugin_folder ${CMAKE_INSTALL_LIBDIR}/foldry)
install(TARGETS foldry-plugin DESTINATION ${plugin_folder})
install(TARGETS foldry-library EXPORT Foldry)
install(EXPORT Foldry NAMESPACE Foldry:: FILE FoldryTargets.cmake DESTINATION ${package_folder})
configure_package_config_file(packaging/FoldryConfig.cmake.in FoldryConfig.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS plugin_folder)
write_basic_package_version_file(FoldryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/FoldryConfig.cmake ${PROJECT_BINARY_DIR}/FoldryConfigVersion.cmake
        DESTINATION ${package_folder})
install(FILES include/foldry/foldry.h ${drop_in}/tables.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/foldry)
install(DIRECTORY rules examples DESTINATION ${CMAKE_INSTALL_DATADIR}/foldry)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/foldry)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/foldry)
install(FILES packaging/foldry.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME foldry
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# By way of its own place, so that it holds under any prefix.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
configure_file(packaging/foldry.pc.in foldry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/foldry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME foldry)
set(CPACK_PACKAGE_CONTACT "The Foldry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Superoptimizer and peephole-rule synthesizer for LLVM IR")
set(CPACK_PACKAGE_DESCRIPTION "Finds and proves rules for AArch64 and Hexagon, and audits LLVM's folds.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "llvm-22, libc6, libstdc++6, libz3-4, libglib2.0-0 (>= 2.74), libjansson4, libgmp10, libsqlite3-0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lld-22, qemu-user")
include(CPack)

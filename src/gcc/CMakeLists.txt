# The plugin for GCC is built wherever GCC's own headers for plugins are installed.
find_program(FOLDRY_GCC NAMES aarch64-linux-gnu-gcc-12 DOC "The AArch64 GCC 12 to build a plugin for")
if(FOLDRY_GCC)
    execute_process(COMMAND ${FOLDRY_GCC} -print-file-name=plugin OUTPUT_VARIABLE gcc_plugin_folder
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS "${gcc_plugin_folder}/include/gcc-plugin.h")
    message(STATUS "Leaving out the plugin for GCC. `scripts/packages gcc` installs what it needs.")
    return()
endif()

add_library(foldry-gcc-plugin MODULE build.cpp machine.c pass.cpp status.cpp sums.cpp view.cpp)
target_include_directories(foldry-gcc-plugin SYSTEM PRIVATE ${gcc_plugin_folder}/include)
target_link_libraries(foldry-gcc-plugin PRIVATE foldry_plugin foldry-library PkgConfig::GLIB)
target_compile_definitions(foldry-gcc-plugin PRIVATE FOLDRY_VERSION="${PROJECT_VERSION}")
target_compile_options(foldry-gcc-plugin PRIVATE ${FOLDRY_WARNINGS} $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
set_target_properties(foldry-gcc-plugin PROPERTIES PREFIX "" OUTPUT_NAME foldry-gcc
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS foldry-gcc-plugin DESTINATION ${plugin_folder})

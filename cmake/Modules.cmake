set(FOLDRY_WARNINGS -Wall -Wextra -Wconversion -Wshadow $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
    $<$<BOOL:${FOLDRY_WERROR}>:-Werror>)

# foldry_module(NAME [USES modules...] [NEEDS libraries...] [EXCLUDE files...] [PARTS folders...])
#
# Builds src/NAME as a library. A module's headers are reached through a folder that holds a link
# to that module alone, so including from a module that is not in USES does not compile.
function(foldry_module name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;NEEDS;EXCLUDE;PARTS")
    list(TRANSFORM ARG_PARTS REPLACE ".+" "${name}/\\0/*.c")
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.c ${name}/*.cpp
         ${ARG_PARTS})
    list(REMOVE_ITEM sources ${ARG_EXCLUDE})
    list(TRANSFORM ARG_USES PREPEND foldry_)
    set(door ${PROJECT_BINARY_DIR}/modules/${name})
    file(MAKE_DIRECTORY ${door})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${door}/${name} SYMBOLIC)
    add_library(foldry_${name} STATIC ${sources})
    target_include_directories(foldry_${name} PUBLIC ${door})
    target_link_libraries(foldry_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_NEEDS})
    target_compile_options(foldry_${name} PRIVATE ${FOLDRY_WARNINGS})
endfunction()

# Compiles the files that match the patterns into `target`, as the EmbeddedFile list `symbol`.
function(foldry_embed target symbol)
    file(GLOB files CONFIGURE_DEPENDS ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    foreach(file IN LISTS files)
        cmake_path(GET file STEM name)
        file(READ ${file} bytes HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
        string(APPEND entries "    {\"${name}\", \"${bytes}\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${symbol}.c CONTENT
         "#include \"base/file.h\"\n\nconst EmbeddedFile @symbol@[] = {\n@entries@    {NULL, NULL},\n};\n" @ONLY)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endfunction()

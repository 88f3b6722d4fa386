foldry_module(base NEEDS PkgConfig::GIO)
target_link_libraries(foldry_base PUBLIC PkgConfig::GLIB m)

foldry_module(ir USES base NEEDS PkgConfig::GMP)

foldry_module(target USES ir EXCLUDE target/bake.c)

# The built-in targets are parsed here, by a generator that is linked without them.
add_executable(foldry-bake-targets target/bake.c target/expand.c target/intrinsic.c target/load.c
               target/record.c target/syntax.c target/target.c)
target_include_directories(foldry-bake-targets PRIVATE ${PROJECT_BINARY_DIR}/modules/target)
target_link_libraries(foldry-bake-targets PRIVATE foldry_ir)
target_compile_options(foldry-bake-targets PRIVATE ${FOLDRY_WARNINGS})
file(GLOB target_files CONFIGURE_DEPENDS target/*.target)
add_custom_command(OUTPUT targets.c DEPENDS foldry-bake-targets ${target_files}
                   COMMAND foldry-bake-targets targets.c ${target_files} VERBATIM)
target_sources(foldry_target PRIVATE targets.c)

foldry_module(smt USES ir NEEDS PkgConfig::Z3)

foldry_module(lift USES target smt)
foldry_embed(foldry_lift FORM_FILES lift/*.forms)
foldry_embed(foldry_lift HARNESS_FILES lift/*.s)
target_compile_definitions(foldry_lift PRIVATE FOLDRY_ASSEMBLER="${LLVM_bindir}/llvm-mc"
                                               FOLDRY_LINKER="${LLVM_bindir}/ld.lld")

foldry_module(enum USES target smt EXCLUDE enum/lanes.c)
foldry_embed(foldry_enum FAMILY_FILES ${PROJECT_SOURCE_DIR}/rules/*.family)
target_compile_options(foldry_enum PRIVATE $<$<CONFIG:Release>:-O3>)

set(simd_levels portable)
set(avx2_options -mavx2)
set(avx512_options -mavx512vl -mavx512bw -mavx512dq)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND simd_levels avx2 avx512)
endif()
foreach(level IN LISTS simd_levels)
    foreach(bits 8 32 64)
        set(kernels kernels_${level}_${bits})
        add_library(${kernels} OBJECT enum/lanes.c)
        target_include_directories(${kernels} PRIVATE .)
        target_compile_definitions(${kernels} PRIVATE LANE_BITS=${bits} KERNELS_NAME=${kernels})
        target_compile_options(${kernels} PRIVATE ${FOLDRY_WARNINGS} -Wno-psabi ${${level}_options} $<$<CONFIG:Release>:-O3>)
        target_sources(foldry_enum PRIVATE $<TARGET_OBJECTS:${kernels}>)
    endforeach()
endforeach()

foldry_module(rules USES target smt)

# A proof is remembered only for as long as none of these changes.
file(GLOB prover_files CONFIGURE_DEPENDS ir/*.[ch] ir/*.def smt/*.[ch] target/*.[ch] rules/*.[ch])
set(digest_script ${PROJECT_SOURCE_DIR}/cmake/Digest.cmake)
add_custom_command(OUTPUT prover_version.c DEPENDS ${digest_script} ${prover_files}
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=prover_version.c -DSYMBOL=PROVER_VERSION
                           "-DFILES=${prover_files}" -P ${digest_script}
                   COMMENT "Digesting the prover" VERBATIM)
target_sources(foldry_rules PRIVATE prover_version.c)

foldry_module(rewrite)
target_include_directories(foldry_rewrite PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_options(foldry_rewrite PRIVATE -ffreestanding -Wpedantic $<$<CONFIG:Release>:-O3>)
set_target_properties(foldry_rewrite PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

foldry_module(emit USES rules rewrite EXCLUDE emit/bake.c)
foldry_embed(foldry_emit REWRITER_HEADERS rewrite/*.h ${PROJECT_SOURCE_DIR}/include/foldry/*.h)
foldry_embed(foldry_emit REWRITER_SOURCES rewrite/*.c)

foldry_module(llvm USES target rewrite NEEDS LLVM::C PARTS host import)
target_compile_options(foldry_llvm PRIVATE -fno-plt) # The host makes very many small calls.
target_compile_definitions(foldry_llvm PRIVATE FOLDRY_LLC="${LLVM_bindir}/llc"
                                               FOLDRY_ASSEMBLER="${LLVM_bindir}/llvm-mc"
                                               FOLDRY_ANALYZER="${LLVM_bindir}/llvm-mca")

foldry_module(report USES ir)
foldry_embed(foldry_report STYLE_FILES report/*.css)

foldry_module(audit USES enum lift llvm)
target_compile_definitions(foldry_audit PRIVATE FOLDRY_OPT="${LLVM_bindir}/opt")

foldry_module(synth USES audit emit report)

foldry_module(mine USES synth NEEDS PkgConfig::SQLITE)
target_compile_definitions(foldry_mine PRIVATE FOLDRY_VERSION="${PROJECT_VERSION}")

foldry_module(export USES rules lift llvm)

foldry_module(cli USES mine export NEEDS PkgConfig::JANSSON)
foldry_embed(foldry_cli USAGE_FILES ${PROJECT_SOURCE_DIR}/rules/*.usage)
target_compile_definitions(foldry_cli PRIVATE FOLDRY_VERSION="${PROJECT_VERSION}")

# The built-in tables come from rules/, through a generator that is linked without them.
add_executable(foldry-bake emit/bake.c)
target_link_libraries(foldry-bake PRIVATE foldry_emit)
target_compile_options(foldry-bake PRIVATE ${FOLDRY_WARNINGS})

add_library(foldry_tables OBJECT)
foreach(target generic aarch64 hexagon)
    file(GLOB rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.${target}.rules)
    add_custom_command(OUTPUT ${target}_tables.c DEPENDS foldry-bake ${rule_files}
                       COMMAND foldry-bake ${target} ${target}_tables.c ${rule_files} VERBATIM)
    target_sources(foldry_tables PRIVATE ${target}_tables.c)
    list(APPEND baked_rules ${rule_files})
endforeach()
add_custom_command(OUTPUT shipped_digests.c DEPENDS foldry-bake ${baked_rules}
                   COMMAND foldry-bake --digests shipped_digests.c ${baked_rules} VERBATIM)
target_sources(foldry_cli PRIVATE shipped_digests.c)

add_executable(foldry)
target_link_libraries(foldry PRIVATE foldry_cli foldry_tables)

# A sanitized library cannot be loaded into a compiler that is not, so that build has none.
if(NOT CMAKE_C_FLAGS MATCHES sanitize)
    foldry_module(plugin NEEDS PkgConfig::GLIB)
    target_include_directories(foldry_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)

    add_library(foldry-plugin MODULE llvm/plugin/pass.cpp llvm/plugin/plugin.c)
    target_link_libraries(foldry-plugin PRIVATE foldry_plugin foldry_llvm foldry_tables LLVM::C)
    target_compile_definitions(foldry-plugin PRIVATE FOLDRY_VERSION="${PROJECT_VERSION}")
    target_compile_options(foldry-plugin PRIVATE ${FOLDRY_WARNINGS})
    set_target_properties(foldry-plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# The same program around the tables that scripts/demo emits.
set(demo_tables ${PROJECT_BINARY_DIR}/demo/tables.c)
set_source_files_properties(${demo_tables} PROPERTIES GENERATED ON)
add_executable(foldry-demo EXCLUDE_FROM_ALL ${demo_tables} generic_tables.c)
target_link_libraries(foldry-demo PRIVATE foldry_cli)
# Its matcher reads other tables too.
target_compile_definitions(foldry-demo PRIVATE FOLDRY_FEATURES=0xFF)

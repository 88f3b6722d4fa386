add_executable(foldry-bench-loops loops.c)
target_link_libraries(foldry-bench-loops PRIVATE foldry_enum)
target_compile_options(foldry-bench-loops PRIVATE ${FOLDRY_WARNINGS} -Wno-psabi)

cmake_minimum_required(VERSION 3.25)
project(Foldry VERSION 0.1.0 LANGUAGES C CXX)

option(FOLDRY_WERROR "Treat warnings in src/ as errors" OFF)
option(FOLDRY_TESTS "Build the tests and benchmarks" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 17)
# The libraries go into the pass plugin too.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

add_subdirectory(src)
if(TARGET foldry-plugin)
    include(cmake/Install.cmake)
endif()
if(FOLDRY_TESTS)
    enable_testing()
    add_subdirectory(test)
    add_subdirectory(bench)
endif()

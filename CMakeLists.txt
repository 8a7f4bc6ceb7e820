cmake_minimum_required(VERSION 3.21)
project(Tycho VERSION 0.1.0 DESCRIPTION "A numeric runtime in C, scripted from LuaJIT" LANGUAGES C)

option(TYCHO_WERROR "Treat warnings as errors" OFF)
option(TYCHO_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(TYCHO_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(TYCHO_GENERATED ${PROJECT_BINARY_DIR}/generated)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET luajit)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET jansson zlib)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)

# Contraction is off so that a formula rounds the same way in vector and scalar code.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -ffp-contract=off -fno-math-errno $<$<BOOL:${TYCHO_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(TYCHO_SANITIZE)
  add_compile_options(-fsanitize=${TYCHO_SANITIZE} -fno-sanitize-recover=all -O1 -g1
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TYCHO_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR} runtime runtime/include ${TYCHO_GENERATED}/include)

include(cmake/enums.cmake)
add_subdirectory(kernels)
add_subdirectory(runtime)
if(TYCHO_TESTS)
  enable_testing()
  add_subdirectory(spec)
endif()

# Builds the examples against an installed Tycho, or with -DTYCHO_GIT_URL= against a fetched one.
cmake_minimum_required(VERSION 3.21)
project(TychoExamples LANGUAGES C)

if(TYCHO_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Tycho GIT_REPOSITORY ${TYCHO_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Tycho)
elseif(NOT TARGET Tycho::core)
  find_package(Tycho 0.1 REQUIRED)
endif()

unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
add_executable(example_core core.c)
target_link_libraries(example_core PRIVATE Tycho::core)

add_executable(example_host host.c)
target_link_libraries(example_host PRIVATE Tycho::host)

add_executable(example_particles particles.c)
target_link_libraries(example_particles PRIVATE Tycho::host)

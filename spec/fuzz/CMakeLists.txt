# With TYCHO_FUZZ the targets link libFuzzer. Otherwise each is a test that replays its corpus.
option(TYCHO_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

add_library(fuzz_support OBJECT allocations.c)
target_link_libraries(fuzz_support PUBLIC tycho_objects)
target_link_options(fuzz_support INTERFACE -Wl,--wrap=malloc,--wrap=aligned_alloc)
if(TYCHO_FUZZ)
  # Counting in the kernels' loops, or tracing the core's comparisons, costs more than it finds.
  target_compile_options(tycho_objects PRIVATE -fsanitize=fuzzer-no-link)
  file(GLOB core ${PROJECT_SOURCE_DIR}/runtime/core/*.c)
  set_source_files_properties(${core} TARGET_DIRECTORY tycho_objects PROPERTIES
                              COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
  target_compile_definitions(fuzz_support INTERFACE WITH_LIBFUZZER)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE replay.c)
endif()

# SEEDS are further inputs, beside those in corpus/NAME. Each also runs ROUNDS times with damage.
function(tycho_add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "ROUNDS" "SOURCES;SEEDS")
  add_executable(${name}_fuzz ${given_SOURCES} $<TARGET_OBJECTS:tycho_objects>
                 ${TYCHO_KERNEL_OBJECTS})
  set_target_properties(${name}_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_fuzz PRIVATE fuzz_support)
  file(GLOB inputs CONFIGURE_DEPENDS corpus/${name}/* ${given_SEEDS})
  add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz ${given_ROUNDS} ${inputs})
  set_tests_properties(${name}_fuzz PROPERTIES LABELS fuzz)
endfunction()

foreach(format npy npz safetensors csv)
  tycho_add_fuzz_target(${format} SOURCES files.c SEEDS ../files/fixtures/*.${format} ROUNDS 100)
  string(TOUPPER TY_${format} constant)
  target_compile_definitions(${format}_fuzz PRIVATE FORMAT=${constant})
endforeach()

tycho_add_fuzz_target(calls SOURCES calls.c steps.c ROUNDS 200)
target_include_directories(calls_fuzz PRIVATE ${TYCHO_DLPACK_INCLUDE})

tycho_add_fuzz_target(accumulators SOURCES accumulators.c ROUNDS 20)
target_compile_definitions(accumulators_fuzz PRIVATE FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(accumulators_fuzz PRIVATE tycho_binding PkgConfig::LUAJIT)

# Every source here is compiled once per kernel set. Nothing else gets processor flags.
file(GLOB sources CONFIGURE_DEPENDS *.c)

set(variants baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND variants avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512cd
                 -mprefer-vector-width=512)

set(objects "")
foreach(variant IN LISTS variants)
  add_library(tycho_kernels_${variant} OBJECT ${sources})
  target_compile_definitions(tycho_kernels_${variant} PRIVATE TY_VARIANT=${variant})
  # Integers wrap, and nobody reads the floating-point exception flags.
  target_compile_options(tycho_kernels_${variant} PRIVATE
    $<$<NOT:$<BOOL:$<LOWER_CASE:${TYCHO_SANITIZE}>>>:-O3> -fwrapv -fno-trapping-math -Wno-type-limits
    ${${variant}_flags})
  list(APPEND objects $<TARGET_OBJECTS:tycho_kernels_${variant}>)
endforeach()
set(TYCHO_KERNEL_OBJECTS ${objects} PARENT_SCOPE)

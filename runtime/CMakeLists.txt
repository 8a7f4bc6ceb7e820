# libtycho: kernels, core and file formats. It links no Lua.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.c io/*.c)
add_library(tycho_objects OBJECT ${core_sources})
set(core_libraries OpenMP::OpenMP_C PkgConfig::SLEEF PkgConfig::FORMATS m)
target_link_libraries(tycho_objects PRIVATE ${core_libraries})

add_library(tycho_core SHARED $<TARGET_OBJECTS:tycho_objects> ${TYCHO_KERNEL_OBJECTS})
add_library(tycho_core_static STATIC $<TARGET_OBJECTS:tycho_objects> ${TYCHO_KERNEL_OBJECTS})
target_link_libraries(tycho_core PRIVATE ${core_libraries})
target_link_libraries(tycho_core_static PRIVATE ${core_libraries})
set_target_properties(tycho_core tycho_core_static PROPERTIES OUTPUT_NAME tycho)
# Unloading a library while OpenMP's threads wait in it crashes the process.
target_link_options(tycho_core PRIVATE -Wl,-z,nodelete)

# The binding, with the Lua modules compiled in.
file(GLOB_RECURSE lua_modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lua/*.lua)
file(GLOB public_headers CONFIGURE_DEPENDS include/tycho/*.h)
add_custom_command(
  OUTPUT ${TYCHO_GENERATED}/embedded.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DINCLUDE=${TYCHO_GENERATED}/include
          -DCOMPILER=${CMAKE_C_COMPILER} -DOUTPUT=${TYCHO_GENERATED}/embedded.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${lua_modules} ${public_headers} ${TYCHO_GENERATED}/include/tycho/enums.h
          ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
set_source_files_properties(${TYCHO_GENERATED}/embedded.c PROPERTIES
                            COMPILE_OPTIONS -Wno-overlength-strings)
add_library(tycho_binding OBJECT host/binding.c ${TYCHO_GENERATED}/embedded.c)
target_include_directories(tycho_binding SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIRS})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tycho ${cli_sources})
target_link_libraries(tycho PRIVATE tycho_binding tycho_core_static PkgConfig::LUAJIT)

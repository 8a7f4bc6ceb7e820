# libtycho: kernels, core and file formats. It links no Lua.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.c io/*.c io/csv/*.c io/csv/*.cpp)
add_library(tycho_objects OBJECT ${core_sources})
set(core_libraries OpenMP::OpenMP_C PkgConfig::SLEEF PkgConfig::FORMATS -l:libstdc++.a m)
target_link_libraries(tycho_objects PRIVATE ${core_libraries})

set_source_files_properties(core/dlpack.c PROPERTIES INCLUDE_DIRECTORIES ${TYCHO_DLPACK_INCLUDE})
set_source_files_properties(io/csv/decimal.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${TYCHO_FAST_FLOAT_INCLUDE})
set_source_files_properties(io/npz.c PROPERTIES INCLUDE_DIRECTORIES "${LIBZIP_INCLUDE_DIRS}"
                            COMPILE_DEFINITIONS TYCHO_LIBZIP="${TYCHO_LIBZIP}")
set(core_objects $<TARGET_OBJECTS:tycho_objects> ${TYCHO_KERNEL_OBJECTS})
tycho_add_libraries(core tycho "${core_objects}" "${core_libraries}")

# The binding, with the Lua modules compiled in.
file(GLOB_RECURSE lua_modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lua/*.lua
     ${PROJECT_SOURCE_DIR}/scripts/commands/*.lua)
file(GLOB public_headers CONFIGURE_DEPENDS include/tycho/*.h)
add_custom_command(
  OUTPUT ${TYCHO_GENERATED}/embedded.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DINCLUDE=${TYCHO_GENERATED}/include
          -DCOMPILER=${CMAKE_C_COMPILER} -DOUTPUT=${TYCHO_GENERATED}/embedded.c
          -DLUAJIT=${TYCHO_LUAJIT} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${lua_modules} ${public_headers} ${TYCHO_GENERATED}/include/tycho/enums.h
          ${PROJECT_SOURCE_DIR}/cmake/embed.cmake ${PROJECT_SOURCE_DIR}/cmake/bytecode.lua
  VERBATIM)
set_source_files_properties(${TYCHO_GENERATED}/embedded.c PROPERTIES
                            COMPILE_OPTIONS -Wno-overlength-strings)
add_library(tycho_binding OBJECT host/anchors.c host/binding.c host/slots.c ${TYCHO_GENERATED}/embedded.c)
target_include_directories(tycho_binding SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIRS})

# require("tycho") in any LuaJIT. It holds its own copy of the core, and takes Lua's functions from
# the process.
add_library(tycho_module MODULE ${core_objects})
target_link_libraries(tycho_module PRIVATE tycho_binding ${core_libraries})
target_link_options(tycho_module PRIVATE -Wl,-z,nodelete
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/host/module.map)
set_target_properties(tycho_module PROPERTIES OUTPUT_NAME tycho PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.1)

# libtycho-host: states, their limits, and calls in and out.
add_library(tycho_states OBJECT host/call.c host/state.c host/watch.c)
target_include_directories(tycho_states SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIRS})
set(host_objects $<TARGET_OBJECTS:tycho_states> $<TARGET_OBJECTS:tycho_binding>)
tycho_add_libraries(host tycho-host "${host_objects}" "PkgConfig::LUAJIT;m")
target_link_libraries(tycho_host PUBLIC tycho_core)
target_link_libraries(tycho_host_static PUBLIC tycho_core_static)

# The executable holds both libraries, which makes it start sooner.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tycho ${cli_sources} ${host_objects} ${core_objects})
add_executable(Tycho::tycho ALIAS tycho)
target_link_libraries(tycho PRIVATE ${core_libraries} PkgConfig::LUAJIT)

# The REPL loads libedit, under the name that linking it would have recorded.
pkg_check_modules(LIBEDIT REQUIRED libedit)
file(REAL_PATH ${pkgcfg_lib_LIBEDIT_edit} libedit_file)
string(REGEX MATCH "libedit\\.so\\.[0-9]+" libedit_name ${libedit_file})
set_source_files_properties(cli/editor.c PROPERTIES INCLUDE_DIRECTORIES "${LIBEDIT_INCLUDEDIR}"
                            COMPILE_DEFINITIONS TYCHO_LIBEDIT="${libedit_name}")

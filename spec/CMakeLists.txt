add_test(NAME specs COMMAND tycho spec/run.lua WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(specs PROPERTIES LABELS lua)

file(GLOB c_tests CONFIGURE_DEPENDS c/*_test.c)
foreach(source IN LISTS c_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE tycho_core m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS c)
endforeach()

# It takes seconds at full speed.
if(TYCHO_SANITIZE OR CMAKE_CROSSCOMPILING)
  set_tests_properties(large_test PROPERTIES DISABLED ON)
endif()

# This one reaches inside the library, which hides its internal symbols.
target_link_libraries(sort_test PRIVATE tycho_objects ${TYCHO_KERNEL_OBJECTS})

target_link_libraries(host_test PRIVATE tycho_host)
set_property(TARGET unload_test PROPERTY LINK_LIBRARIES PkgConfig::LUAJIT)
target_compile_definitions(unload_test PRIVATE MODULE_PATH="$<TARGET_FILE:tycho_module>")
add_dependencies(unload_test tycho_module)

add_subdirectory(fuzz)

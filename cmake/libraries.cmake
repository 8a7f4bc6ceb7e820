# The linker flags, such as -lm, that stand for these libraries and imported targets.
function(tycho_link_flags result)
  set(flags "")
  foreach(library IN LISTS ARGN)
    if(TARGET ${library})
      get_target_property(inner ${library} INTERFACE_LINK_LIBRARIES)
      if(inner)
        tycho_link_flags(inner ${inner})
        list(APPEND flags ${inner})
      endif()
    else()
      string(REGEX REPLACE "^.*/lib(.+)\\.(so|a)$" "\\1" library ${library})
      string(REGEX REPLACE "^([^-].*)" "-l\\1" library ${library})
      list(APPEND flags ${library})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES flags)
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Makes Tycho::NAME and Tycho::NAME_static from object files. Both export only the public API.
function(tycho_add_libraries name file objects dependencies)
  add_library(tycho_${name} SHARED ${objects})
  target_link_libraries(tycho_${name} PRIVATE ${dependencies})
  # Unloading a library while OpenMP's threads wait in it crashes the process.
  target_link_options(tycho_${name} PRIVATE -Wl,-z,nodelete
                      -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(tycho_${name} PROPERTIES VERSION ${PROJECT_VERSION} INSTALL_RPATH $ORIGIN
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

  # An archive cannot hide what its members share, so they become one member first.
  set(merged ${CMAKE_CURRENT_BINARY_DIR}/${file}.o)
  add_custom_command(
    OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${merged} ${objects}
    # C++ templates leave "unique" symbols, which can be hidden only once they are weak.
    COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z*fast_float* ${merged}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
    DEPENDS ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(tycho_${name}_static STATIC ${merged})
  add_dependencies(tycho_${name}_static tycho_${name})
  tycho_link_flags(flags ${dependencies})
  target_link_libraries(tycho_${name}_static INTERFACE ${flags})
  list(JOIN flags " " flags)
  set_target_properties(tycho_${name}_static PROPERTIES LINKER_LANGUAGE C PRIVATE_FLAGS "${flags}")

  foreach(kind ${name} ${name}_static)
    add_library(Tycho::${kind} ALIAS tycho_${kind})
    set_target_properties(tycho_${kind} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${kind})
    target_include_directories(tycho_${kind} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
      $<BUILD_INTERFACE:${TYCHO_GENERATED}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
endfunction()

# Writes OUTPUT, a C source that defines what runtime/host/embedded.h declares: the C API as the FFI
# needs it, the Lua modules and the commands.
# Run with -DROOT= -DINCLUDE= -DCOMPILER= -DLUAJIT= -DOUTPUT= -P.

# A C string literal with the bytes of `text`.
function(c_string result text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "?" "\\?" text "${text}")
  string(REPLACE "\r" "" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

set(source "#include \"host/embedded.h\"\n#include \"tycho/tycho.h\"\n\n")

execute_process(
  COMMAND ${COMPILER} -E -P -DTY_FFI -I${INCLUDE} -I${ROOT}/runtime/include
          ${ROOT}/runtime/include/tycho/tycho.h
  OUTPUT_VARIABLE header COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[ \n]+" " " header "${header}")
string(REGEX MATCHALL "TY_API [^;]+" prototypes "${header}")
string(REGEX REPLACE "TY_API [^;]+;" "" types "${header}")
c_string(types "${types}")

# Restricted states may call only what runtime/core/ defines, less the sharing of memory.
file(GLOB core_sources ${ROOT}/runtime/core/*.c)
list(FILTER core_sources EXCLUDE REGEX "/(external|dlpack)\\.c$")
set(confined "")
foreach(file IN LISTS core_sources)
  file(STRINGS ${file} definitions REGEX "^[a-z].*[ *]ty_[a-z0-9_]+\\(")
  string(APPEND confined "${definitions}")
endforeach()

set(functions "")
foreach(prototype IN LISTS prototypes)
  string(REGEX MATCH "TY_API ([^(]+[ *])ty_([a-z0-9_]+)\\((.*)\\)" _ "${prototype}")
  set(name ${CMAKE_MATCH_2})
  string(APPEND functions "{\"${name}\", \"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_3}\", ")
  string(FIND "${confined}" "ty_${name}(" place)
  string(APPEND functions "(void (*)(void))ty_${name}, ${place} >= 0},\n")
endforeach()
string(APPEND source "const char ty_embedded_types[] = ${types};\n\n"
       "const ty_embedded_function ty_embedded_functions[] = {\n${functions}{0}};\n\n")

set(modules "")
set(exports "")
file(GLOB_RECURSE files RELATIVE ${ROOT}/lua ${ROOT}/lua/*.lua)
foreach(file IN LISTS files)
  file(READ ${ROOT}/lua/${file} text)
  string(REGEX REPLACE "(/init)?\\.lua$" "" module ${file})
  string(REPLACE "/" "." module ${module})
  c_string(literal "${text}")
  string(APPEND modules "{\"${module}\",\n${literal}},\n")
  # A module whose table M is annotated as part of the class `tycho` adds its fields to `ty`.
  if(text MATCHES "---@class tycho\nlocal M = ")
    # A Lua keyword has to be written as M["name"].
    string(REGEX REPLACE "\nM\\[\"([a-z]+)\"\\]" "\nM.\\1" text "${text}")
    string(REGEX MATCHALL "\n(function )?M\\.[A-Za-z0-9_]+[ (]" fields "${text}")
    list(TRANSFORM fields REPLACE ".*M\\.([A-Za-z0-9_]+)." "{\"\\1\", \"${module}\"},\n")
    list(APPEND exports ${fields})
  endif()
endforeach()
list(SORT exports)
list(JOIN exports "" exports)
string(APPEND source "const ty_embedded_text ty_embedded_modules[] = {\n${modules}{0}};\n\n"
       "const ty_embedded_text ty_embedded_exports[] = {\n${exports}{0}};\n")

execute_process(COMMAND ${LUAJIT} ${CMAKE_CURRENT_LIST_DIR}/bytecode.lua ${ROOT}/lua ${files}
                OUTPUT_VARIABLE bytecode COMMAND_ERROR_IS_FATAL ANY)
string(APPEND source "\nconst ty_embedded_bytes ty_embedded_bytecode[] = {\n${bytecode}};\n")

set(commands "")
file(GLOB scripts ${ROOT}/scripts/commands/*.lua)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  file(READ ${script} text)
  c_string(literal "${text}")
  string(APPEND commands "{\"${name}\",\n${literal}},\n")
endforeach()
string(APPEND source "\nconst ty_embedded_text ty_embedded_commands[] = {\n${commands}{0}};\n")

file(WRITE ${OUTPUT} "${source}")

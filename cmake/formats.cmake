# What the file formats need.
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET jansson zlib)
find_path(TYCHO_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

# libzip is loaded on first use, under the name that linking it would have recorded.
pkg_check_modules(LIBZIP REQUIRED libzip)
file(REAL_PATH ${pkgcfg_lib_LIBZIP_zip} libzip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" TYCHO_LIBZIP ${libzip_file})

# One C++ file converts numbers. It takes std::to_chars from the static library, since loading the
# shared one would slow every start.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CXX_LINKER_PREFERENCE 0)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)

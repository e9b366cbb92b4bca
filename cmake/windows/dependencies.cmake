# The libraries that libraries.sh has built, under the names that they have on Linux.
if(NOT FRAMEWAKE_WINDOWS_LIBRARIES)
  message(FATAL_ERROR "Build the tools with `./run build windows`, or only the SDK with "
                      "-DFRAMEWAKE_TOOLS=OFF")
endif()
find_program(PROTOC_C protoc-c REQUIRED)

function(windows_library target name)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${FRAMEWAKE_WINDOWS_LIBRARIES}/include)
  target_link_directories(${target} INTERFACE ${FRAMEWAKE_WINDOWS_LIBRARIES}/lib)
  target_link_libraries(${target} INTERFACE -l:lib${name}.a ${ARGN})
endfunction()

windows_library(PkgConfig::libuv uv ws2_32 iphlpapi psapi userenv)
windows_library(PkgConfig::libprotobuf-c protobuf-c)
windows_library(PkgConfig::libzstd zstd)
windows_library(PkgConfig::libxxhash xxhash)
windows_library(PkgConfig::yajl yajl)
windows_library(PkgConfig::sqlite3 sqlite3)
windows_library(PkgConfig::zlib z)
windows_library(PkgConfig::liblzma lzma)
windows_library(mbedtls_all mbedtls ws2_32 bcrypt)

add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI LZMA_API_STATIC
                        __USE_MINGW_ANSI_STDIO=1 _POSIX_THREAD_SAFE_FUNCTIONS)
# <windows.h> brings in all of <x86intrin.h>, which nothing uses and which takes gcc a second a file.
add_compile_definitions(_X86INTRIN_H_INCLUDED)
add_link_options(-static LINKER:--gc-sections)

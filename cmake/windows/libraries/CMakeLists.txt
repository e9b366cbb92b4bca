# The libraries that Debian does not package for mingw, from its source packages in SOURCES.
cmake_minimum_required(VERSION 3.20)
project(framewake_windows_libraries C)
add_compile_options(-w -O2 -ffunction-sections -fdata-sections)
add_compile_definitions(NDEBUG _WIN32_WINNT=0x0A00)

function(library name package)
  cmake_parse_arguments(PARSE_ARGV 2 its "" "" "FILES;INCLUDE;DEFINE")
  list(TRANSFORM its_FILES PREPEND ${SOURCES}/${package}/)
  list(TRANSFORM its_INCLUDE PREPEND ${SOURCES}/${package}/)
  file(GLOB files ${its_FILES})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PRIVATE ${its_INCLUDE})
  target_compile_definitions(${name} PRIVATE ${its_DEFINE})
  install(TARGETS ${name} DESTINATION lib)
  install(FILES ${SOURCES}/${package}/debian/copyright DESTINATION licences RENAME ${name}.txt)
endfunction()

execute_process(COMMAND make -s -f Makefile.linux-gcc TOP=. sqlite3.c
                WORKING_DIRECTORY ${SOURCES}/sqlite3 OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
library(sqlite3 sqlite3 FILES sqlite3.c DEFINE SQLITE_OMIT_LOAD_EXTENSION)
target_compile_options(sqlite3 PRIVATE -O1) # Half the time to compile, and it only lists sessions.

library(uv libuv1 FILES src/*.c src/win/*.c INCLUDE include src DEFINE WIN32_LEAN_AND_MEAN)
library(mbedtls mbedtls FILES library/*.c INCLUDE include library)
library(protobuf-c protobuf-c FILES protobuf-c/protobuf-c.c)
library(zstd libzstd FILES lib/common/*.c lib/compress/*.c lib/decompress/*.c
        DEFINE ZSTD_DISABLE_ASM)
library(xxhash xxhash FILES xxhash.c)

file(GLOB yajl_headers ${SOURCES}/yajl/src/api/*.h)
file(COPY ${yajl_headers} DESTINATION ${SOURCES}/yajl/include/yajl)
library(yajl yajl FILES src/yajl.c src/yajl_[abeglpt]*.c INCLUDE include)

add_subdirectory(${SOURCES}/xz-utils xz EXCLUDE_FROM_ALL)
add_custom_target(lzma ALL DEPENDS liblzma)
install(FILES $<TARGET_FILE:liblzma> DESTINATION lib RENAME liblzma.a)
install(FILES ${SOURCES}/xz-utils/debian/copyright DESTINATION licences RENAME lzma.txt)

install(DIRECTORY ${SOURCES}/libuv1/include/ ${SOURCES}/mbedtls/include/ ${SOURCES}/yajl/include/
                  ${SOURCES}/xz-utils/src/liblzma/api/
        DESTINATION include FILES_MATCHING PATTERN *.h)
install(FILES ${SOURCES}/libzstd/lib/zstd.h ${SOURCES}/libzstd/lib/zstd_errors.h
              ${SOURCES}/xxhash/xxhash.h ${SOURCES}/sqlite3/sqlite3.h DESTINATION include)
install(FILES ${SOURCES}/protobuf-c/protobuf-c/protobuf-c.h DESTINATION include/protobuf-c)

# The system's libraries, each as a target. `./run build` installs them on Debian and Ubuntu.
find_package(PkgConfig REQUIRED)
foreach(package libuv libprotobuf-c libzstd libxxhash yajl sqlite3 libtraceevent libelf libdw zlib liblzma)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
find_program(PROTOC_C protoc-c REQUIRED)

# Debian 12's mbedTLS has no pkg-config file.
find_path(MBEDTLS_INCLUDE_DIR mbedtls/ssl.h REQUIRED)
add_library(mbedtls_all INTERFACE)
target_include_directories(mbedtls_all SYSTEM INTERFACE ${MBEDTLS_INCLUDE_DIR})
foreach(part mbedtls mbedx509 mbedcrypto)
  find_library(${part}_LIBRARY ${part} REQUIRED)
  target_link_libraries(mbedtls_all INTERFACE ${${part}_LIBRARY})
endforeach()

# Debian 12 and Ubuntu 24.04 have llhttp only as C sources, in node-llhttp.
pkg_check_modules(libllhttp QUIET IMPORTED_TARGET libllhttp)
if(libllhttp_FOUND)
  add_library(llhttp INTERFACE)
  target_link_libraries(llhttp INTERFACE PkgConfig::libllhttp)
else()
  find_path(LLHTTP_SOURCE_DIR llhttp.c PATHS /usr/share/llhttp REQUIRED)
  find_path(LLHTTP_INCLUDE_DIR llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
  add_library(llhttp STATIC ${LLHTTP_SOURCE_DIR}/llhttp.c ${LLHTTP_SOURCE_DIR}/api.c
                            ${LLHTTP_SOURCE_DIR}/http.c)
  target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_INCLUDE_DIR})
  target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
  target_compile_options(llhttp PRIVATE -w)
endif()

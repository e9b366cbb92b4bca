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

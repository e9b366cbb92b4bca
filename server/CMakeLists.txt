fw_find_sources(sources *.c)
add_library(fw_server STATIC ${sources})
target_include_directories(fw_server PUBLIC .)
target_link_libraries(fw_server PUBLIC fw_protocol llhttp PRIVATE PkgConfig::sqlite3 PkgConfig::libzstd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS recorder/*.c sources/*.c system/*.c uplink/*.c)
add_library(fw_agent STATIC ${sources})
target_include_directories(fw_agent PUBLIC .)
target_link_libraries(fw_agent PUBLIC fw_protocol PRIVATE PkgConfig::libelf)

fw_find_sources(sources *.c)
add_executable(framewake-demo ${sources})
target_link_libraries(framewake-demo PRIVATE framewake::sdk Threads::Threads m)
install(TARGETS framewake-demo)

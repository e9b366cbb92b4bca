fw_find_sources(sources *.c)
add_executable(framewake-demo ${sources})
target_link_libraries(framewake-demo PRIVATE framewake::sdk $<$<NOT:$<PLATFORM_ID:Windows>>:Threads::Threads> m)
install(TARGETS framewake-demo)

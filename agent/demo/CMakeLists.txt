add_executable(framewake-demo assets.c jobs.c main.c platform_posix.c renderer.c work.c world.c)
target_link_libraries(framewake-demo PRIVATE framewake::sdk Threads::Threads m)
install(TARGETS framewake-demo)

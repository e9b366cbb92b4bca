add_executable(counted counted.c)
target_link_libraries(counted PRIVATE framewake::sdk)

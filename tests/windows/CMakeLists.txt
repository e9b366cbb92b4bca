# What the tests run under Wine.
add_subdirectory(games)
add_executable(plain plain.c)
target_link_options(plain PRIVATE -municode)
add_subdirectory(replay)

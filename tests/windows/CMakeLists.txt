# What the tests run under Wine.
add_subdirectory(games)

set(games ${PROJECT_SOURCE_DIR}/tests/games)

function(add_game name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pthread ${ARGN})
endfunction()

add_game(counted ${games}/counted.c framewake::sdk)
add_game(macros-c ${games}/macros.c framewake::sdk)
add_game(macros-shared ${games}/macros.c framewake::sdk_shared)

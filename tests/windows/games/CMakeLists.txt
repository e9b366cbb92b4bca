set(games ${PROJECT_SOURCE_DIR}/tests/games)

function(add_game name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pthread ${ARGN})
endfunction()

add_game(counted ${games}/counted.c framewake::sdk)
add_game(macros-c ${games}/macros.c framewake::sdk)
add_game(macros-shared ${games}/macros.c framewake::sdk_shared)
add_game(gpu-engine ${games}/gpu_engine.c framewake::sdk)
add_game(scenes scenes.c framewake::sdk)
target_include_directories(scenes PRIVATE ${PROJECT_SOURCE_DIR}/agent/sdk)

enable_language(CXX)
add_game(plugin-host plugin_host.cpp framewake::sdk)
target_include_directories(plugin-host PRIVATE ${games})
add_library(plugin MODULE ${games}/plugin.cpp)
target_link_libraries(plugin PRIVATE framewake::sdk)
set_target_properties(plugin PROPERTIES
                      PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

include(${games}/switched.cmake)

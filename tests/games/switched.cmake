# Games written for Optick and Tracy: recorded, and with either kind of off switch and no library.
foreach(tool optick tracy)
  set(source ${CMAKE_CURRENT_LIST_DIR}/${tool}_game.cpp)
  add_game(${tool}-game ${source} framewake::compat)
  add_game(${tool}-game-off ${source})
  add_game(${tool}-game-disabled ${source})
  target_compile_definitions(${tool}-game PRIVATE TRACY_ENABLE)
  target_compile_definitions(${tool}-game-off PRIVATE USE_OPTICK=0)
  target_compile_definitions(${tool}-game-disabled PRIVATE TRACY_ENABLE USE_OPTICK FRAMEWAKE_DISABLE)
  set_target_properties(${tool}-game ${tool}-game-off ${tool}-game-disabled PROPERTIES
    CXX_STANDARD 11 CXX_EXTENSIONS OFF)
  set_target_properties(${tool}-game-off ${tool}-game-disabled PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/agent/sdk/include/framewake-compat)
endforeach()

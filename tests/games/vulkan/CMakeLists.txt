pkg_check_modules(vulkan_loader REQUIRED IMPORTED_TARGET vulkan)
find_program(GLSLANG glslangValidator REQUIRED)

foreach(shader fill.vert fill.frag idle.comp ticks.comp)
  string(MAKE_C_IDENTIFIER ${shader} array)
  add_custom_command(OUTPUT ${shader}.h DEPENDS ${shader}
                     COMMAND ${GLSLANG} -V --quiet --vn ${array} -o ${shader}.h
                             ${CMAKE_CURRENT_SOURCE_DIR}/${shader})
  list(APPEND shaders ${CMAKE_CURRENT_BINARY_DIR}/${shader}.h)
endforeach()
add_custom_target(vulkan-shaders DEPENDS ${shaders})

add_game(vulkan-scenes "scenes.c;gpu.c;drawing.c" PkgConfig::vulkan_loader)
add_dependencies(vulkan-scenes vulkan-shaders)
target_include_directories(vulkan-scenes SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

set(layers ${PROJECT_BINARY_DIR}/test-layers)
add_library(other-hardware MODULE other_hardware.c)
target_include_directories(other-hardware SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                           ${vulkan_loader_INCLUDE_DIRS})
add_dependencies(other-hardware vulkan-shaders)
set_target_properties(other-hardware PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${layers})
configure_file(other_hardware.json ${layers}/other_hardware.json COPYONLY)
add_dependencies(vulkan-scenes other-hardware)

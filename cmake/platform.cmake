# fw_find_sources(VARIABLE PATTERN...): the files, in subfolders too, that are for this system.
# NAME_windows.c is for Windows alone, and NAME_linux.c and NAME_posix.c are for the others.
function(fw_find_sources variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  if(WIN32)
    list(FILTER files EXCLUDE REGEX "_(linux|posix)\\.c$")
  else()
    list(FILTER files EXCLUDE REGEX "_windows\\.c$")
  endif()
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# fw_align_jumps(TARGET...): those that exist, if the compiler can. Skylake and its heirs decode a
# jump slowly when it crosses a 32-byte line, and a zone has several.
function(fw_align_jumps)
  include(CheckCCompilerFlag)
  set(flag -mbranches-within-32B-boundaries)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(flag -Wa,${flag})
  endif()
  check_c_compiler_flag(${flag} FRAMEWAKE_CAN_ALIGN_JUMPS)
  foreach(target ${ARGN})
    if(FRAMEWAKE_CAN_ALIGN_JUMPS AND TARGET ${target})
      target_compile_options(${target} PRIVATE ${flag})
    endif()
  endforeach()
endfunction()

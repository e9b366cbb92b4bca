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

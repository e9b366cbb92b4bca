add_library(etw-replay SHARED calls.c play.c scene.c)
set_target_properties(etw-replay PROPERTIES PREFIX "")
target_compile_definitions(etw-replay PRIVATE _WMI_SOURCE_ _EVNT_SOURCE_)
target_link_libraries(etw-replay PRIVATE fw_protocol)
# The symbols that Wine's dbghelp reads in place of a PDB.
target_compile_options(etw-replay PRIVATE -gdwarf-4 -O1)

# The shipped programs' own objects, linked again with the library ahead of advapi32. All of its
# imports are taken, because the archive that needs them comes later.
foreach(program agent cli)
  add_executable(replay-${program} $<FILTER:$<TARGET_OBJECTS:framewake-${program}>,INCLUDE,main>)
  set_target_properties(replay-${program} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(replay-${program} PRIVATE
                        -Wl,--whole-archive etw-replay -Wl,--no-whole-archive
                        $<TARGET_PROPERTY:framewake-${program},LINK_LIBRARIES>)
endforeach()

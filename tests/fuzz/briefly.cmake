# Runs FUZZER for a moment on a fresh CORPUS, so that every run tries the same inputs.
file(REMOVE_RECURSE ${CORPUS})
file(MAKE_DIRECTORY ${CORPUS})
set(folders ${CORPUS})
if(EXISTS ${SEEDS})
  list(APPEND folders ${SEEDS})
endif()
execute_process(
  COMMAND ${FUZZER} -seed=1 -runs=20000 -max_total_time=3 -timeout=60 -verbosity=0
          -artifact_prefix=${CORPUS}- ${folders}
  COMMAND_ERROR_IS_FATAL ANY)

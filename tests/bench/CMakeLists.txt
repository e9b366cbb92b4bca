set(FRAMEWAKE_WORKLOAD_DIR ${PROJECT_SOURCE_DIR}/../shared/bench
    CACHE PATH "The directory of workload.h")
set(FRAMEWAKE_TRACY_DIR "" CACHE PATH "Where Tracy's client is installed")

enable_language(CXX)
file(CONFIGURE OUTPUT workload.cpp CONTENT "#include \"workload.c\"\n")
set(workload_cpp ${CMAKE_CURRENT_BINARY_DIR}/workload.cpp)

# What only the benchmarks run is left out of the tests' builds: this target has it.
add_custom_target(benchmarks)
function(add_workload name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${FRAMEWAKE_WORKLOAD_DIR})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(benchmarks ${name})
endfunction()

add_workload(workload workload.c framewake::sdk)
add_workload(workload-shared workload.c framewake::sdk_shared)
add_workload(workload-cpp ${workload_cpp} framewake::sdk)
add_workload(workload-cpp-shared ${workload_cpp} framewake::sdk_shared)

if(EXISTS ${FRAMEWAKE_TRACY_DIR}/lib/libTracyClient.so)
  add_workload(workload-tracy ${workload_cpp} ${FRAMEWAKE_TRACY_DIR}/lib/libTracyClient.so)
  target_include_directories(workload-tracy SYSTEM PRIVATE ${FRAMEWAKE_TRACY_DIR}/include/tracy)
  target_compile_definitions(workload-tracy PRIVATE TRACY_ENABLE)
endif()

pkg_check_modules(lttng QUIET IMPORTED_TARGET lttng-ust>=2.13)
if(lttng_FOUND)
  add_workload(workload-lttng workload.c PkgConfig::lttng)
  target_compile_definitions(workload-lttng PRIVATE WITH_LTTNG)
  target_compile_options(workload-lttng PRIVATE -Wno-pedantic)
endif()

add_executable(sparse EXCLUDE_FROM_ALL sparse.c)
target_link_libraries(sparse PRIVATE framewake::sdk)
add_executable(sparse-bare EXCLUDE_FROM_ALL sparse.c)
target_include_directories(sparse-bare PRIVATE ${PROJECT_SOURCE_DIR}/agent/sdk/include)
target_compile_definitions(sparse-bare PRIVATE FRAMEWAKE_DISABLE)
target_link_libraries(sparse-bare PRIVATE Threads::Threads)
add_executable(scan EXCLUDE_FROM_ALL scan.c)
target_link_libraries(scan PRIVATE fw_server)
add_executable(day EXCLUDE_FROM_ALL day.c simulation.c)
target_link_libraries(day PRIVATE fw_server)
add_executable(fleet EXCLUDE_FROM_ALL fleet.c simulation.c)
target_link_libraries(fleet PRIVATE fw_agent)
add_dependencies(benchmarks sparse sparse-bare scan day fleet)

add_executable(resources resources.c)
target_link_libraries(resources PRIVATE framewake::sdk)

add_executable(paced paced.c)
target_link_libraries(paced PRIVATE Threads::Threads)

add_executable(steady steady.c)
target_link_libraries(steady PRIVATE framewake::sdk)

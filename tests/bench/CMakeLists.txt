set(FRAMEWAKE_WORKLOAD_DIR ${PROJECT_SOURCE_DIR}/../shared/bench
    CACHE PATH "The directory of workload.h")
add_executable(workload workload.c)
target_include_directories(workload SYSTEM PRIVATE ${FRAMEWAKE_WORKLOAD_DIR})
target_include_directories(workload PRIVATE ${PROJECT_SOURCE_DIR}/agent/sdk)
target_link_libraries(workload PRIVATE framewake::sdk Threads::Threads)

add_executable(resources resources.c)
target_link_libraries(resources PRIVATE framewake::sdk)

add_executable(paced paced.c)
target_link_libraries(paced PRIVATE Threads::Threads)

add_executable(steady steady.c)
target_link_libraries(steady PRIVATE framewake::sdk)

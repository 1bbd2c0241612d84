find_package(Threads REQUIRED)

snugc_stage(emit USES plan)
target_link_libraries(snugc_emit PRIVATE Threads::Threads)

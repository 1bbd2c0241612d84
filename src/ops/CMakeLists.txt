find_package(Threads REQUIRED)

snugc_stage(ops USES graph)
target_link_libraries(snugc_ops PRIVATE Threads::Threads)

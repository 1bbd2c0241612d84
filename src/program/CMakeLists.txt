snugc_stage(program SOURCES kernel.cc USES graph)

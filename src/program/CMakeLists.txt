snugc_stage(program SOURCES kernel.cc program.cc target.cc USES graph)

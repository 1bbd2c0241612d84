snugc_stage(ops SOURCES fixed_point.cc USES graph)

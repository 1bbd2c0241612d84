snugc_stage(emit SOURCES c_text.cc emit.cc header.cc kernels.cc source.cc tables.cc weights.cc USES plan)

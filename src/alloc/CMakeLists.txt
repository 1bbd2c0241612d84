snugc_stage(alloc SOURCES alloc.cc first_fit.cc problem.cc validate.cc USES base)

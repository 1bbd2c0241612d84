snugc_stage(alloc SOURCES alloc.cc clashes.cc csv.cc exact.cc first_fit.cc mirror.cc
                          occupancy.cc problem.cc records.cc repair.cc skyline.cc validate.cc USES base)

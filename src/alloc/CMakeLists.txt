snugc_stage(alloc SOURCES alloc.cc clashes.cc csv.cc exact.cc first_fit.cc mirror.cc occupancy.cc portfolio.cc
                          problem.cc records.cc repair.cc skyline.cc split.cc validate.cc USES base)

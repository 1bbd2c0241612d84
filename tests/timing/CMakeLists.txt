snugc_test(timing SOURCES timing_test.cc USES kernels)

snugc_test(dsp SOURCES linear_add_test.cc USES kernels)

snugc_test(dsp SOURCES candidates_test.cc linear_add_test.cc rescale_test.cc USES kernels)

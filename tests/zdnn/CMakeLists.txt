snugc_test(zdnn SOURCES stick_test.cc USES kernels)

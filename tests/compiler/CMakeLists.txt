snugc_test(compiler SOURCES control_test.cc differential_test.cc float_kernels_test.cc new_cpu_test.cc USES run test_support)

snugc_test(run SOURCES executable_test.cc USES run test_support)

snugc_test(run SOURCES executable_test.cc npy_test.cc validate_test.cc USES run test_support)

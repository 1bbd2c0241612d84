snugc_test(compiler SOURCES differential_test.cc USES run test_support)

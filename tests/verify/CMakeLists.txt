snugc_test(verify SOURCES verify_test.cc USES compiler test_support)

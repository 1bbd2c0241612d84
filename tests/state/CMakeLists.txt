snugc_test(state SOURCES state_test.cc USES run test_support)

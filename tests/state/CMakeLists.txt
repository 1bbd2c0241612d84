snugc_test(state SOURCES state_test.cc USES import run test_support)

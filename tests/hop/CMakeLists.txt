snugc_test(hop SOURCES hop_test.cc signals.cc USES hop run test_support)

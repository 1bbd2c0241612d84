snugc_test(hop SOURCES hop_test.cc mixtures_test.cc whole_windows.cc signals.cc USES hop run test_support)

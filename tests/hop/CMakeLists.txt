snugc_test(hop SOURCES hop_test.cc mixtures_test.cc signals.cc whole_windows.cc USES hop run test_support)

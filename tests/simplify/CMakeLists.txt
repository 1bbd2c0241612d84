snugc_test(simplify SOURCES simplify_test.cc USES simplify test_support)

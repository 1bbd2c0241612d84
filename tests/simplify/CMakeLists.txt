snugc_test(simplify SOURCES channels_test.cc simplify_test.cc USES simplify test_support)

snugc_test(ops SOURCES check_test.cc evaluate_test.cc layer_norm_test.cc recipe_test.cc USES test_support)

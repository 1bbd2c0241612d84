snugc_test(ethos SOURCES npu_test.cc random_network.cc USES formats run test_support)

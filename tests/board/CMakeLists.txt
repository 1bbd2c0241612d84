snugc_test(board SOURCES board_test.cc USES board test_support)

snugc_test(target SOURCES target_test.cc USES target test_support)
target_compile_definitions(target_test PRIVATE SNUGC_TARGETS="${PROJECT_SOURCE_DIR}/targets")

add_executable(operators operators.cc)
target_link_libraries(operators PRIVATE snugc_run snugc_test_support)
target_compile_options(operators PRIVATE -O0)

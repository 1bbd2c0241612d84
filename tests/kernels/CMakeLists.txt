snugc_test(kernels SOURCES attention_layers.cc bench.cc estimates_test.cc float_layers.cc int16_layers.cc pie_test.cc sample_layers.cc sweep_test.cc toolchain.cc vector_builds_test.cc USES run test_support)
target_compile_definitions(kernels_test PRIVATE SNUGC_BENCH_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/bench")

# Suites reach this library with USES test_support, and its headers as "support/NAME.h".
add_library(snugc_test_support STATIC coarse_layers.cc graph_builder.cc networks.cc random_functions.cc random_graph.cc random_layers.cc
            random_signals.cc)
target_include_directories(snugc_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(snugc_test_support PUBLIC snugc_ops)

snugc_test(support SOURCES random_graph_test.cc USES test_support)

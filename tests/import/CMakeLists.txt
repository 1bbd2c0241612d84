find_package(nlohmann_json 3 REQUIRED)

snugc_test(corpus SOURCES corpus_test.cc USES import simplify)
target_link_libraries(corpus_test PRIVATE nlohmann_json::nlohmann_json)

snugc_test(import SOURCES import_test.cc model_writer.cc USES import simplify test_support)
target_include_directories(import_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

snugc_test(rewrites SOURCES rewrites_test.cc USES import simplify test_support)

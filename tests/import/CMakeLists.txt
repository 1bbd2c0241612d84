find_package(nlohmann_json 3 REQUIRED)

snugc_test(corpus SOURCES corpus_test.cc USES import simplify)
target_link_libraries(corpus_test PRIVATE nlohmann_json::nlohmann_json)

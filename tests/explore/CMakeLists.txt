find_package(nlohmann_json REQUIRED)
snugc_test(explore SOURCES cases_test.cc tilings_test.cc USES explore)
target_link_libraries(explore_test PRIVATE nlohmann_json::nlohmann_json)

find_package(nlohmann_json REQUIRED)
snugc_test(accel SOURCES cases_test.cc USES accel)
target_link_libraries(accel_test PRIVATE nlohmann_json::nlohmann_json)

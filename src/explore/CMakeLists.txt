find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

snugc_stage(explore USES import target planner report)
target_link_libraries(snugc_explore PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)

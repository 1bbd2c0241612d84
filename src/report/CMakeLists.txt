find_package(nlohmann_json REQUIRED)

snugc_stage(report USES emit ops)
target_link_libraries(snugc_report PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

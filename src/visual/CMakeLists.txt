find_package(nlohmann_json REQUIRED)

snugc_stage(visual USES compiler run)
target_link_libraries(snugc_visual PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

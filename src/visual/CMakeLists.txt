find_package(nlohmann_json REQUIRED)

snugc_stage(visual COLD USES compiler run explore)
snugc_embed(visual page_files ${CMAKE_CURRENT_SOURCE_DIR}/page)
target_link_libraries(snugc_visual PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

find_package(nlohmann_json REQUIRED)

snugc_stage(formats COLD USES import compiler)
target_link_libraries(snugc_formats PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

snugc_stage(cli COLD USES target formats run board explore visual)

target_link_libraries(snugc_cli PRIVATE nlohmann_json::nlohmann_json)
add_executable(snugc main.cc)
if(WIN32)
  enable_language(RC)
  target_sources(snugc PRIVATE snugc.rc)
endif()
target_link_libraries(snugc PRIVATE snugc_cli CLI11::CLI11)
target_compile_definitions(snugc PRIVATE SNUGC_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time to run, and a long time to optimise.
target_compile_options(snugc PRIVATE -O0)
set_target_properties(snugc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

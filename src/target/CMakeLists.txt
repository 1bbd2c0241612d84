find_library(YAML_CPP_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(YAML_CPP_HEADERS yaml-cpp/yaml.h REQUIRED)

snugc_stage(target COLD USES kernels)
target_include_directories(snugc_target SYSTEM PRIVATE ${YAML_CPP_HEADERS})
target_link_libraries(snugc_target PRIVATE ${YAML_CPP_LIBRARY})
snugc_embed(target chip_files ${PROJECT_SOURCE_DIR}/targets)

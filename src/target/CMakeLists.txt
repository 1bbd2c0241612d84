find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

snugc_stage(target COLD USES kernels)
snugc_headers(snugc_target PRIVATE yaml.h)
target_link_libraries(snugc_target PRIVATE ${YAML_LIBRARY})
snugc_embed(target chip_files ${PROJECT_SOURCE_DIR}/targets)

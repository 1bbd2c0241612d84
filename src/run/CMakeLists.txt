snugc_stage(run SOURCES executable.cc machine.cc process.cc USES compiler)
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

snugc_stage(run USES compiler)
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

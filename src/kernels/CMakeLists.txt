snugc_stage(kernels USES ops program)
snugc_embed(kernels runtime_files ${PROJECT_SOURCE_DIR}/runtime)

file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
snugc_stage(kernels SOURCES ${sources} USES ops program)
snugc_embed(kernels runtime_files ${PROJECT_SOURCE_DIR}/runtime)

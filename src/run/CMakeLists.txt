snugc_stage(run SOURCES executable.cc machine.cc npy.cc process.cc tensor_files.cc validate.cc values.cc
            USES compiler)
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

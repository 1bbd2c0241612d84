snugc_stage(run USES compiler)
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

# QEMU loads this, so it cannot take a sanitizer's runtime.
add_library(meter MODULE plugin/main.cc ../timing/flash.cc ../timing/pipeline.cc)
set_target_properties(meter PROPERTIES PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugin)
target_include_directories(meter PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(meter PRIVATE -O2 -fno-sanitize=all)
target_link_options(meter PRIVATE -s -fno-sanitize=all)
snugc_embed(run plugin_files ${CMAKE_CURRENT_BINARY_DIR}/plugin ${CMAKE_CURRENT_BINARY_DIR}/plugin/meter.so)

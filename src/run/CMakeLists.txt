find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

snugc_stage(run USES compiler)
target_link_libraries(snugc_run PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(snugc_run SYSTEM PRIVATE ${STB_INCLUDE_DIR})
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

# QEMU loads these, so they cannot take a sanitizer's runtime.
function(snugc_plugin name files)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/plugin)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE -O2 -fno-sanitize=all)
  target_link_options(${name} PRIVATE -s -fno-sanitize=all)
  snugc_embed(run ${files} ${folder} ${folder}/${name}.so)
endfunction()

snugc_plugin(meter plugin_files plugin/main.cc ../timing/flash.cc ../timing/pipeline.cc)
snugc_plugin(counter counter_files plugin/counter.cc)

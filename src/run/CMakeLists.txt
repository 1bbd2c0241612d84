snugc_stage(run USES compiler)
target_link_libraries(snugc_run PRIVATE ${CMAKE_DL_LIBS})
snugc_headers(snugc_run PRIVATE stb/stb_image.h sndfile.h boost/dll.hpp)
# The arithmetic of stb_image overflows on a damaged JPEG, which only spoils its pixels.
set_source_files_properties(image_files.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-fwrapv;-fno-sanitize=shift>")
snugc_embed(run harness_files ${PROJECT_SOURCE_DIR}/harness)

if(APPLE)
  set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -shared)  # it loads like a bundle, on which Zig's linker crashes
endif()

# QEMU loads these, so they cannot take a sanitizer's runtime.
function(snugc_plugin name files)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/plugin)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE -O2 -fno-sanitize=all)
  target_link_options(${name} PRIVATE -s -fno-sanitize=all $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
  snugc_embed(run ${files} ${folder} ${folder}/${name}${CMAKE_SHARED_MODULE_SUFFIX})
endfunction()

snugc_plugin(meter plugin_files plugin/main.cc ../timing/flash.cc ../timing/pipeline.cc)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  snugc_plugin(counter counter_files plugin/counter.cc)
endif()

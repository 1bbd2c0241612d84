find_package(Threads REQUIRED)

snugc_stage(emit USES plan target)
target_link_libraries(snugc_emit PRIVATE Threads::Threads)
snugc_headers(snugc_emit PRIVATE xxhash.h)
snugc_embed(emit measured_files ${CMAKE_CURRENT_SOURCE_DIR}/measured)
set_source_files_properties(emit.cc PROPERTIES COMPILE_DEFINITIONS SNUGC_VERSION="${PROJECT_VERSION}")

find_package(nlohmann_json REQUIRED)
find_library(ARCHIVE_LIBRARY NAMES libarchive.a archive REQUIRED)
find_path(ARCHIVE_HEADERS archive.h REQUIRED)

snugc_stage(formats COLD USES import compiler)
target_include_directories(snugc_formats SYSTEM PRIVATE ${ARCHIVE_HEADERS})
target_link_libraries(snugc_formats PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${ARCHIVE_LIBRARY})
# A plain tar needs none of the compressors that the rest of the static libarchive refers to.
target_link_options(snugc_formats INTERFACE $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>)

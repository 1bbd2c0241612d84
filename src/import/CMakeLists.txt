find_program(FLATC flatc REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/tflite_schema_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings -o ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite_schema.fbs
  DEPENDS tflite/tflite_schema.fbs
  COMMENT "Compiling the TFLite schema"
  VERBATIM)

snugc_stage(import COLD USES rewrite hop)
target_include_directories(snugc_import SYSTEM PRIVATE ${generated})
snugc_headers(snugc_import PRIVATE flatbuffers/flatbuffers.h protozero/pbf_reader.hpp xxhash.h)
target_sources(snugc_import PRIVATE ${generated}/tflite_schema_generated.h)
# At -Og, GCC cannot always inline what xxHash insists on. MinGW's crashes on a header precompiled at a lower level.
set_source_files_properties(import.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-O2> SKIP_PRECOMPILE_HEADERS ON)
# At -Og, GCC 12 cannot see that an empty optional's content is never read.
set_source_files_properties(assembler.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# FlexBuffers can parse numbers from text, which would need their library's locale. None is read so.
set_source_files_properties(tflite/custom_options.cc PROPERTIES COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0)

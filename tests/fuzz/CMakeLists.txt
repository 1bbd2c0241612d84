add_library(snugc_readers OBJECT board.cc entry.cc models.cc parts.cc readers.cc)
target_include_directories(snugc_readers PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(snugc_readers PUBLIC snugc_cli snugc_test_support)

snugc_test(seeds SOURCES seeds_test.cc USES readers)
target_compile_definitions(seeds_test PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE snugc_readers)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()

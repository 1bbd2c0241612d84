find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests are programs. A header precompiled for a shared library would not suit them.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(snugc_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
target_link_libraries(snugc_test_headers PRIVATE GTest::gmock GTest::gtest_main rapidcheck)
target_compile_options(snugc_test_headers PRIVATE -O0)
snugc_precompile(snugc_test_headers "${GTest_VERSION}" ${snugc_common_headers} <gmock/gmock.h> <gtest/gtest.h>)

# snugc_test(NAME SOURCES file... USES library...) declares the program NAME_test.
function(snugc_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM arg_USES PREPEND snugc_)
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main rapidcheck)
  # Test bodies do little themselves, and optimising them doubles the time of a build.
  target_compile_options(${name}_test PRIVATE -O0)
  target_precompile_headers(${name}_test REUSE_FROM snugc_test_headers)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

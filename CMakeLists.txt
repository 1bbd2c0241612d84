cmake_minimum_required(VERSION 3.21)
project(snugc VERSION 0.2.0 LANGUAGES CXX)

option(SNUGC_TESTS "Build the tests" ON)
option(SNUGC_PYTHON "Build the Python module, for the Python_EXECUTABLE that has nanobind" OFF)
set(SNUGC_WHEEL_EXTRAS "" CACHE PATH "A folder whose files go into the Python package, such as licences")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Fused multiply-adds would make quantisation constants depend on the machine that compiles.
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                      $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
endif()
if(MINGW)
  add_compile_options(-Wa,-mbig-obj)
  # The stack that Linux gives, for every thread.
  add_link_options(-static LINKER:--stack,8388608)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # The last three settings let it cache what uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_INODECACHE=1
                                  CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld has_lld)
add_link_options($<$<BOOL:${has_lld}>:-fuse-ld=lld>)

include(cmake/stage.cmake)

# In the order that data flows. A stage may use only stages above it.
set(stages base graph ops rewrite simplify hop import timing ethos program kernels target lower alloc plan planner verify emit
           report compiler formats run board explore visual cli)
foreach(stage IN LISTS stages)
  add_subdirectory(src/${stage})
endforeach()

include(cmake/install.cmake)
if(SNUGC_PYTHON)
  add_subdirectory(python)
endif()

if(SNUGC_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

# snugc_stage(NAME [COLD] [USES stage...])
#
# Declares the library snugc_NAME, from the sources below this folder. Its headers are reached through an
# include directory that holds that stage alone, so including a stage that USES does not lead to fails to compile.
# A COLD stage takes little of a run's time, so it is optimised less, which makes the build quicker.
# A source named *_windows.cc is for Windows alone, and one named *_posix.cc for every other system.
function(snugc_stage name)
  cmake_parse_arguments(arg "COLD" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "(/main|_posix)\\.cc$")
  else()
    list(FILTER sources EXCLUDE REGEX "(/main|_windows)\\.cc$")
  endif()
  list(FILTER sources EXCLUDE REGEX "/plugin/[^/]*$")
  set(headers ${PROJECT_BINARY_DIR}/include/snugc_${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  add_library(snugc_${name} STATIC ${sources})
  target_include_directories(snugc_${name} PUBLIC $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include/snugc>)
  if(arg_COLD)
    # Clang would refuse the precompiled header at another level.
    target_compile_options(snugc_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Og>)
    # So would a later GCC, unless these two are as at -O2.
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13
       AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
      target_compile_options(snugc_${name} PRIVATE -munroll-only-small-loops -mvzeroupper)
    endif()
  endif()
  if(NOT name STREQUAL base)
    target_precompile_headers(snugc_${name} REUSE_FROM snugc_base)
  endif()
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET snugc_${used})
      message(FATAL_ERROR "Stage ${name} cannot use ${used}, which does not come before it")
    endif()
    target_link_libraries(snugc_${name} PUBLIC snugc_${used})
  endforeach()
endfunction()

# snugc_headers(TARGET PUBLIC|PRIVATE header...)
#
# Finds libraries that are only headers. They suit any system, so a cross build may take this machine's.
function(snugc_headers target scope)
  foreach(header IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER HEADERS_${header} folder)
    find_path(${folder} ${header} REQUIRED)
    target_include_directories(${target} SYSTEM ${scope} $<BUILD_INTERFACE:${${folder}}>)
  endforeach()
endfunction()

# snugc_precompile(TARGET VERSIONS header...)
#
# A precompiled header differs in every build folder, so ccache is given what it is made from instead: the
# headers, and the VERSIONS of the libraries that they belong to.
function(snugc_precompile target versions)
  target_precompile_headers(${target} PRIVATE ${ARGN})
  file(CONFIGURE OUTPUT CMakeFiles/${target}.dir/cmake_pch.hxx.gch.sum CONTENT "@versions@ @ARGN@" @ONLY)
endfunction()

# snugc_embed(STAGE FUNCTION DIRECTORY [file...])
#
# Builds those files, or else every one below DIRECTORY, into the stage, as `std::span<const EmbeddedFile> FUNCTION()`.
function(snugc_embed stage function directory)
  set(files ${ARGN})
  if(NOT files)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${directory}/*)
    list(FILTER files EXCLUDE REGEX "/\\.[^/]*$")
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DDIRECTORY=${directory} "-DFILES=${files}"
            -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(snugc_${stage} PRIVATE ${output})
endfunction()

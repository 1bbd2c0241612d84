# The extension module. In a build folder, python/ is a package that can be imported as it stands.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cc)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
# Debian's static yaml-cpp cannot go into a shared object, so the module takes the shared one, and the wheel
# brings a copy of it.
find_library(YAML_CPP_SHARED_LIBRARY yaml-cpp REQUIRED)
target_link_libraries(_core PRIVATE ${YAML_CPP_SHARED_LIBRARY} snugc_cli)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-as-needed)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
target_compile_definitions(_core PRIVATE SNUGC_VERSION="${PROJECT_VERSION}")

set(package ${CMAKE_CURRENT_BINARY_DIR}/snugc)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/snugc ${package}/bin/snugc SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/snugc snugc/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/snugc/${module} ${package}/${module} SYMBOLIC)
endforeach()

install(TARGETS _core RUNTIME_DEPENDENCY_SET bundled LIBRARY DESTINATION snugc COMPONENT python EXCLUDE_FROM_ALL)
install(RUNTIME_DEPENDENCY_SET bundled PRE_INCLUDE_REGEXES yaml-cpp PRE_EXCLUDE_REGEXES .
        LIBRARY DESTINATION snugc/lib COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB notices /usr/share/doc/libyaml-cpp-dev/copyright /usr/share/doc/libarchive-dev/copyright)
foreach(notice IN LISTS notices)
  string(REGEX MATCH "lib[a-z-]+-dev" owner ${notice})
  file(REAL_PATH ${notice} notice)
  install(FILES ${notice} DESTINATION snugc/lib RENAME ${owner}.copyright COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
install(TARGETS snugc RUNTIME DESTINATION snugc/bin COMPONENT python EXCLUDE_FROM_ALL)

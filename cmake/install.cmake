# `cmake --install` gives the program and its CMake package, and as the component "library" the C++ library.
include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/snugc)

install(TARGETS snugc EXPORT snugcProgram RUNTIME DESTINATION bin COMPONENT program)
set_target_properties(snugc PROPERTIES EXPORT_NAME program)
install(EXPORT snugcProgram NAMESPACE snugc:: DESTINATION ${package_folder} COMPONENT program)
# Firmware for any CPU may use it.
write_basic_package_version_file(snugcConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/snugcConfig.cmake ${PROJECT_BINARY_DIR}/snugcConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT program)
install(DIRECTORY targets DESTINATION share/snugc COMPONENT program)

set(library_stages ${stages})
list(REMOVE_ITEM library_stages cli)
list(TRANSFORM library_stages PREPEND snugc_ OUTPUT_VARIABLE libraries)
add_library(snugc_library INTERFACE)
set_target_properties(snugc_library PROPERTIES EXPORT_NAME snugc)
target_link_libraries(snugc_library INTERFACE ${libraries})
target_compile_features(snugc_library INTERFACE cxx_std_20)
install(TARGETS snugc_library ${libraries} EXPORT snugcLibrary ARCHIVE DESTINATION lib/snugc COMPONENT library)
install(EXPORT snugcLibrary NAMESPACE snugc:: DESTINATION ${package_folder} COMPONENT library)
list(TRANSFORM library_stages PREPEND src/ OUTPUT_VARIABLE folders)
install(DIRECTORY ${folders} DESTINATION include/snugc COMPONENT library FILES_MATCHING PATTERN *.h)

find_package(fmt REQUIRED)
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)

snugc_stage(base)
target_include_directories(snugc_base SYSTEM PUBLIC ${fmt_headers})

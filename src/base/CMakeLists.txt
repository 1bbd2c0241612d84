find_package(fmt REQUIRED)
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)

snugc_stage(base)
target_include_directories(snugc_base SYSTEM PUBLIC ${fmt_headers})

# Parsing these takes half of a typical file's time. Every stage reuses them.
set(snugc_common_headers <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
                         <set> <span> <string> <variant> <vector> <fmt/format.h> CACHE INTERNAL "")
snugc_precompile(snugc_base "${fmt_VERSION}" ${snugc_common_headers})

snugc_stage(base)
snugc_headers(snugc_base PUBLIC fmt/format.h)
snugc_headers(snugc_base PRIVATE boost/process.hpp)
if(WIN32)
  target_link_libraries(snugc_base PUBLIC ws2_32 mswsock)
  foreach(function _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_ sin cos sincos)
    target_link_options(snugc_base INTERFACE LINKER:--wrap=${function})
  endforeach()
endif()

# Its release, such as 9.1.0. The number moved from core.h to base.h.
file(GLOB fmt_roots ${HEADERS_fmt_format_h}/fmt/base.h ${HEADERS_fmt_format_h}/fmt/core.h)
list(GET fmt_roots 0 fmt_root)
file(STRINGS ${fmt_root} fmt_VERSION REGEX "^#define FMT_VERSION ")
string(REGEX REPLACE ".* ([0-9]+)0([0-9])0([0-9])$" "\\1.\\2.\\3" fmt_VERSION "${fmt_VERSION}")

# Parsing these takes half of a typical file's time. Every stage reuses them.
set(snugc_common_headers <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
                         <set> <span> <string> <variant> <vector> <fmt/format.h> CACHE INTERNAL "")
snugc_precompile(snugc_base "${fmt_VERSION}" ${snugc_common_headers})

#pragma once

#include <string>
#include <string_view>

namespace snugc {

// Text as an editor saved it, as UTF-8 with no byte-order mark and with \n for each line's end. It may be
// UTF-16 in either byte order. Throws Fault::invalid if it is not text.
std::string plain_text(std::string_view saved);

std::string_view trimmed(std::string_view text);
std::string to_lower(std::string_view text);

}  // namespace snugc

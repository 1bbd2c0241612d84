// Puts the files in page/ together.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// `scripts` are joined in order into one module, which draws the page from `json`. Text from a model
// reaches the page only within `json`.
std::string web_page(const std::vector<std::string_view>& scripts, std::string_view json);

}  // namespace snugc

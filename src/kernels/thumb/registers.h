#pragma once

#include <map>
#include <string>
#include <string_view>

namespace snugc::thumb {

using RegisterNumbers = std::map<std::string, int, std::less<>>;  // by the names that a routine gives them

// "[weights, #8]" -> "[r7, #8]"
std::string with_plain_registers(std::string_view arguments, const RegisterNumbers& numbers);

}  // namespace snugc::thumb

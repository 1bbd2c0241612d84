#include "kernels/thumb/registers.h"

#include <algorithm>
#include <cctype>

namespace snugc::thumb {

std::string with_plain_registers(std::string_view arguments, const RegisterNumbers& numbers) {
  std::string plain;
  for (size_t first = 0, end = 0; first < arguments.size(); first = end) {
    while (end < arguments.size() && (std::isalnum(arguments[end]) != 0 || arguments[end] == '_')) ++end;
    end = std::max(end, first + 1);
    const std::string_view word = arguments.substr(first, end - first);
    const auto found = word.size() > 1 || std::isalpha(word[0]) != 0 ? numbers.find(word) : numbers.end();
    found == numbers.end() ? plain.append(word) : plain.append("r").append(std::to_string(found->second));
  }
  return plain;
}

}  // namespace snugc::thumb

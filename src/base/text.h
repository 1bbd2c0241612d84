#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snugc {

template <typename... Args>
void append(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  text += fmt::format(format, std::forward<Args>(args)...);
}

template <typename Items>
std::string join(const Items& items, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& item : items) append(text, "{}{}", std::exchange(first, false) ? "" : separator, item);
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string to_upper(std::string text);
std::string to_lower(std::string_view text);
std::string_view trimmed(std::string_view text);

// In UTF-8.
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

// 1234567 -> "1,234,567"
std::string with_commas(int64_t number);

// Reads "65536", "64K", "64 kB", "1.5MiB" or "0x10000", in any letter case. K is always 1024.
int64_t parse_size_bytes(std::string_view text);

// Text from a model, safe for a terminal or a one-line message: other than printable ASCII and
// well-formed UTF-8 letters, each byte becomes \xNN.
std::string printable(std::string_view text);

}  // namespace snugc

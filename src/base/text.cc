#include "base/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace snugc {
namespace {

// The length of the character that starts `text`, or 0 if it is malformed or controls a terminal.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if (starts_character(text[i])) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < least || code > 0x10ffff || surrogate || reorders_text ? 0 : length;
}

double unit_bytes(std::string_view unit) {
  if (unit.empty() || unit == "B") return 1;
  const size_t power = std::string_view("KMG").find(unit[0]);
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "B" || unit == "IB")) return 0;
  return std::pow(1024.0, static_cast<double>(power + 1));
}

}  // namespace

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  size_t found = text.find(from);
  if (found == std::string::npos) return text;
  std::string result;
  size_t next = 0;
  for (; found != std::string::npos; found = text.find(from, next)) {
    result.append(text, next, found - next).append(to);
    next = found + from.size();
  }
  return result.append(text, next);
}

std::string to_upper(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\n");
  return first == std::string_view::npos ? ""
                                         : text.substr(first, text.find_last_not_of(" \t\n") + 1 - first);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string with_commas(int64_t number) {
  std::string text = std::to_string(number);
  const int sign = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > sign; at -= 3) text.insert(at, 1, ',');
  return text;
}

int64_t parse_size_bytes(std::string_view text) {
  const std::string size = to_upper(std::string(trimmed(text)));
  const char* end = size.data() + size.size();
  double bytes = -1;
  if (size.starts_with("0X")) {
    uint64_t number = 0;
    const auto parsed = std::from_chars(size.data() + 2, end, number, 16);
    if (parsed.ec == std::errc() && parsed.ptr == end) bytes = static_cast<double>(number);
  } else {
    double number = 0;
    const auto parsed = std::from_chars(size.data(), end, number, std::chars_format::fixed);
    const double unit = unit_bytes(trimmed({parsed.ptr, end}));
    if (parsed.ec == std::errc() && (unit > 1 || (unit == 1 && number == std::floor(number)))) {
      bytes = number * unit;
    }
  }
  if (!(bytes >= 0 && bytes <= 0x1p53)) {
    fail(Fault::invalid, "'{}' is not a size; write it like 65536, 64K, 1.5MiB or 0x10000", printable(text));
  }
  return static_cast<int64_t>(bytes);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length == 0) append(result, "\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace snugc

// Numbers in text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

namespace snugc {

// Nothing, unless all of the text is one number that the type can hold.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Takes a unit of frequency off the end of a text in lower case, and gives it in Hz.
inline std::optional<double> take_hertz(std::string_view& text) {
  using Unit = std::pair<std::string_view, double>;
  for (const auto& [name, hz] : {Unit("ghz", 1e9), Unit("mhz", 1e6), Unit("khz", 1e3), Unit("hz", 1)}) {
    if (!text.ends_with(name)) continue;
    text.remove_suffix(name.size());
    return hz;
  }
  return std::nullopt;
}

}  // namespace snugc

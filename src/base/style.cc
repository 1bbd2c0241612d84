#include "base/style.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/os.h"
#include "base/text.h"

namespace snugc {
namespace {

std::atomic<bool> colour_is_on = false;

// The terminal's own sixteen colours, which its theme keeps legible.
std::string_view code_of(Style style) {
  switch (style) {
    case Style::heading: return "1";
    case Style::faint: return "2";
    case Style::name: return "36";
    case Style::good: return "1;32";
    case Style::warning: return "33";
    case Style::error: return "1;31";
  }
  return "0";
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

bool wants_colour(std::FILE* stream) {
  return os::is_terminal(stream) && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

void use_colour(bool on) { colour_is_on = on; }

std::string styled(Style style, std::string_view text) {
  return colour_is_on && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code_of(style), text)
                                       : std::string(text);
}

std::string unstyled(std::string_view text) {
  std::string plain;
  bool in_code = false;
  for (const char c : text) {
    if (!in_code && c != '\x1b') plain += c;
    in_code = c == '\x1b' || (in_code && c != 'm');
  }
  return plain;
}

size_t columns_of(std::string_view text) { return std::ranges::count_if(unstyled(text), starts_character); }

}  // namespace snugc

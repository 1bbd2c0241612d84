#include "emit/c_text.h"

#include "base/text.h"
#include "emit/emit.h"

namespace snugc {

std::string comment_text(std::string_view text) {
  constexpr size_t most_bytes = 72;
  std::string result;
  for (const char c : text.substr(0, most_bytes)) {
    // A comment could be ended, or a trigraph begun, only by one of these pairs.
    const char before = result.empty() ? '*' : result.back();
    const bool pairs_up =
        (before == '*' && c == '/') || (before == '/' && c == '*') || (before == '?' && c == '?');
    if (c < ' ' || c > '~' || pairs_up) {
      append(result, "\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      result += c;
    }
  }
  return text.size() > most_bytes ? result + "..." : result;
}

std::string with_prefix(std::string code, const std::string& module_name) {
  return replace_all(replace_all(std::move(code), "SNUG_", to_upper(module_name) + "_"), "snug_",
                     module_name + "_");
}

std::string banner(std::string_view purpose) {
  return fmt::format("/* {}: {}. Do not edit. */\n", generated_mark, purpose);
}

std::string wrapped(const std::vector<std::string>& items, int indent) {
  constexpr size_t most_columns = 110;
  std::string text;
  size_t line_start = 0;
  // An item that is too long for a line is broken at its own commas.
  std::vector<std::string_view> pieces;
  for (std::string_view item : items) {
    const bool fits = indent + item.size() < most_columns;
    for (size_t comma = 0; !fits && (comma = item.find(", ")) != std::string_view::npos;
         item.remove_prefix(comma + 2)) {
      pieces.push_back(item.substr(0, comma));
    }
    pieces.push_back(item);
  }
  for (const std::string_view item : pieces) {
    if (text.empty() || text.size() - line_start + item.size() + 2 > most_columns) {
      if (!text.empty()) text += '\n';
      line_start = text.size();
      text.append(indent - 1, ' ');
    }
    append(text, " {},", item);
  }
  return text + '\n';
}

UnsignedType unsigned_type_for(int64_t most) {
  if (most <= UINT8_MAX) return {"uint8_t", 1};
  if (most <= UINT16_MAX) return {"uint16_t", 2};
  if (most <= UINT32_MAX) return {"uint32_t", 4};
  return {"uint64_t", 8};
}

}  // namespace snugc

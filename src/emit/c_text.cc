#include "emit/c_text.h"

#include <cmath>

#include "base/text.h"

namespace snugc {
namespace {

std::string text_of(int64_t number) { return number == INT64_MIN ? "INT64_MIN" : std::to_string(number); }

std::string text_of(float number) {
  if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
  if (std::isnan(number)) return "NAN";
  if (std::abs(number) < 1e7F && number == std::trunc(number)) return fmt::format("{:.1f}f", number);
  // Hexadecimal, so that no C compiler can round it differently.
  return fmt::format("{:a}f", number);
}

std::string text_of(const Parameter::Symbol& name) { return name; }

std::string text_of(const Parameter::List& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), initializer);
  return fmt::format("{{{}}}", join(texts, ", "));
}

std::string text_of(const Fields& fields) { return fmt::format("{{{}}}", join(initializers(fields), ", ")); }

}  // namespace

std::string initializer(const Parameter& parameter) {
  std::string text = std::visit([](const auto& value) { return text_of(value); }, parameter.value);
  if (parameter.pointee.empty()) return text;
  if (std::holds_alternative<Fields>(parameter.value))
    return fmt::format("&(const {}){}", parameter.pointee, text);
  return fmt::format("(const {}[]){}", parameter.pointee, text);
}

std::vector<std::string> initializers(const Fields& fields) {
  std::vector<std::string> texts;
  texts.reserve(fields.size());
  for (const Field& field : fields)
    texts.push_back(fmt::format(".{} = {}", field.name, initializer(field.value)));
  return texts;
}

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

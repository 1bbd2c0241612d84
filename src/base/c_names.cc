#include "base/c_names.h"

#include "base/text.h"

namespace snugc {
namespace {

constexpr size_t most_characters = 200;

constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl complex concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum errno explicit export "
    "extern"
    " false float for friend goto i386 if inline int linux long mutable namespace new noexcept noreturn not "
    "not_eq"
    " nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return"
    " short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual void"
    " volatile wchar_t while xor xor_eq EOF I INFINITY NAN NULL ";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

bool is_reserved_word(std::string_view word) {
  return reserved_words.find(fmt::format(" {} ", word)) != std::string_view::npos || word.ends_with("_MAX") ||
         word.ends_with("_MIN") || word.starts_with("TVMGEN_");
}

std::string sanitized(std::string_view name) {
  std::string result(name);
  for (char& c : result) c = is_letter(c) || (c >= '0' && c <= '9') ? c : '_';
  return result;
}

std::vector<std::string> identifiers_for(const std::vector<std::string>& names, std::string_view for_empty) {
  DistinctNames distinct(DistinctNames::Case::is_ignored);
  std::vector<std::string> identifiers;
  for (const std::string& name : names) {
    std::string stem = sanitized(name).substr(0, most_characters);
    if (stem.empty())
      stem = names.size() == 1 ? std::string(for_empty) : fmt::format("{}{}", for_empty, identifiers.size());
    if (!is_letter(stem[0]) || stem.starts_with("TVMGEN_")) stem.insert(0, "t_");
    if (is_reserved_word(stem)) stem += '_';
    identifiers.push_back(distinct.take(stem));
  }
  return identifiers;
}

std::string DistinctNames::take(const std::string& stem, std::string_view ending) {
  std::string name = fmt::format("{}{}", stem, ending);
  for (int number = 2; !taken_.insert(case_ == Case::matters ? name : to_upper(name)).second; ++number)
    name = fmt::format("{}_{}{}", stem, number, ending);
  return name;
}

}  // namespace snugc

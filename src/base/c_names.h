#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// A keyword of C or C++, or a name that a compiler or a standard header commonly defines as a macro.
bool is_reserved_word(std::string_view word);

// Each byte that is no letter or digit becomes an underscore, as in TVM.
std::string sanitized(std::string_view name);

// The same, and then repaired: each is a valid identifier, and differs from the others in any letter case.
std::vector<std::string> identifiers_for(const std::vector<std::string>& names, std::string_view for_empty);

// Gives out names. One that is taken gets the first number from 2 that frees it, as in `x_2`.
class DistinctNames {
 public:
  enum class Case { matters, is_ignored };
  explicit DistinctNames(Case letter_case) : case_(letter_case) {}

  // The number goes between the two.
  std::string take(const std::string& stem, std::string_view ending = "");

 private:
  Case case_;
  std::set<std::string> taken_;
};

}  // namespace snugc

#include "base/suggest.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/text.h"

namespace snugc {
namespace {

std::string folded(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  return replace_all(to_upper(std::string(name)), "_", "-");
}

// The fewest letters to add, drop, replace or swap with a neighbour.
size_t slips_between(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1), above(row), two_above(row);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// The name that is a few slips of the keyboard from `typed`, or that `typed` is a part of. Letter case and
// the choice of '-' or '_' do not count. Of equally close names, the first is taken.
std::optional<std::string> closest_name(std::string_view typed, const std::vector<std::string>& names) {
  const std::string wanted = folded(typed);
  std::optional<std::string> closest;
  size_t fewest_slips = SIZE_MAX;
  for (const std::string& name : names) {
    const std::string known = folded(name);
    const size_t slips = slips_between(wanted, known);
    const bool is_near = slips * 3 <= std::max(wanted.size(), known.size());
    const bool is_part = (wanted.size() >= 2 && (known.starts_with(wanted) || known.ends_with(wanted))) ||
                         (known.size() >= 3 && wanted.starts_with(known));
    if ((is_near || is_part) && slips < fewest_slips) {
      closest = name;
      fewest_slips = slips;
    }
  }
  return closest;
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names) {
  const std::optional<std::string> name = closest_name(typed, names);
  return name ? fmt::format(" (did you mean '{}'?)", printable(*name)) : "";
}

}  // namespace snugc

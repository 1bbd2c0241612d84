#pragma once

#include <algorithm>
#include <cstdint>

namespace snugc {

// Both take a positive divisor, and are right for negative values too.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return -floor_div(-value, divisor); }

constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

// Of two counts.
constexpr int64_t saturating_product(int64_t a, int64_t b) {
  return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
}

// Half-open, like every range in snugc.
struct Range {
  int64_t first = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return std::max<int64_t>(end - first, 0); }
  constexpr bool empty() const { return end <= first; }
  constexpr bool contains(int64_t index) const { return first <= index && index < end; }
  bool operator==(const Range&) const = default;
};

constexpr Range intersection(Range a, Range b) {
  return {std::max(a.first, b.first), std::min(a.end, b.end)};
}

// The least range that holds both.
constexpr Range hull(Range a, Range b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

}  // namespace snugc

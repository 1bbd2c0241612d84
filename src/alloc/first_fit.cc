#include "alloc/first_fit.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "alloc/occupancy.h"
#include "base/error.h"

namespace snugc::alloc {
namespace {

// Greater goes first.
std::pair<double, double> priority(const Problem& problem, int index, Order order) {
  const Item& item = problem.items[index];
  const auto size = static_cast<double>(item.extent_bytes);
  const double life = item.end_section - item.first_section;
  switch (order) {
    case Order::largest: return {size, life};
    case Order::greatest_area: return {size * life, size};
    case Order::longest_lived: return {life, size};
    case Order::last_to_die: return {item.end_section, size};
    case Order::first_born: return {-item.first_section, size};
  }
  fail_invariant("every order has a priority");
}

}  // namespace

std::vector<int> sorted_items(const Problem& problem, Order order) {
  std::vector<std::tuple<bool, std::pair<double, double>, int>> keys;
  keys.reserve(problem.items.size());
  for (int item = 0; item < problem.item_count(); ++item) {
    keys.emplace_back(problem.items[item].fixed_offset_bytes.has_value(), priority(problem, item, order),
                      -problem.items[item].first_section);
  }
  std::vector<int> items(problem.items.size());
  std::iota(items.begin(), items.end(), 0);
  std::ranges::stable_sort(items, [&](int a, int b) { return keys[a] > keys[b]; });
  return items;
}

std::optional<Offsets> first_fit(const Problem& problem, const std::vector<int>& items, int64_t limit_bytes) {
  Occupancy occupancy(problem);
  Offsets offsets(problem.items.size());
  for (const int index : items) {
    const Item& item = problem.items[index];
    const int64_t offset = occupancy.place(index, item.fixed_offset_bytes.value_or(0));
    if (offset != item.fixed_offset_bytes.value_or(offset)) {
      fail(Fault::invalid,
           "group {} is fixed at offset {}, which is misaligned or taken by another fixed group", index,
           item.fixed_offset_bytes.value());
    }
    if (offset + item.extent_bytes > limit_bytes) return std::nullopt;
    offsets[index] = offset;
  }
  return offsets;
}

}  // namespace snugc::alloc

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "alloc/problem.h"

namespace snugc::alloc {

// What goes first. Fixed items always lead.
enum class Order { largest, greatest_area, longest_lived, last_to_die, first_born };

inline constexpr std::array all_orders = {Order::largest, Order::greatest_area, Order::longest_lived,
                                          Order::last_to_die, Order::first_born};

std::vector<int> sorted_items(const Problem& problem, Order order);

// Gives each item in turn the lowest offset that is free. Gives up once the height passes the limit.
std::optional<Offsets> first_fit(const Problem& problem, const std::vector<int>& items, int64_t limit_bytes);

}  // namespace snugc::alloc

#include "explore/mapper.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <thread>

#include "explore/tilings.h"
#include "explore/unrollings.h"

namespace snugc::estimate {
namespace {

constexpr double ample_copies = 4;  // two buffers, and as much again for loops that are rounded up

using Remainders = std::vector<int64_t>;  // of each loop, once the array has taken its share

Remainders remainders_of(const Nest& nest, std::span<const SpatialLoop> spatial, bool as_zigzag) {
  LoopSizes sizes = nest.sizes();
  for (const SpatialLoop& part : spatial) sizes[part.loop] /= part.size;
  // In floating point, n / (n / t) can come out above t. ZigZag rounds that up.
  Remainders remainders(nest.loops.size());
  for (size_t loop = 0; loop < remainders.size(); ++loop)
    remainders[loop] = std::llround(as_zigzag ? std::ceil(sizes[loop]) : sizes[loop]);
  return remainders;
}

std::vector<int64_t> primes_of(int64_t number) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  if (number > 1) primes.push_back(number);
  return primes;
}

// Sorted. A pinned size is a factor by itself; the rest are primes, joined until there are few enough.
std::optional<std::vector<Factor>> factors_of(const Nest& nest, Remainders remainders, int most) {
  std::vector<Factor> factors;
  for (const Pin& pin : nest.pins) {
    if (pin.size.value_or(1) == 1) continue;
    if (remainders[pin.loop] % pin.size.value() != 0) return std::nullopt;
    remainders[pin.loop] /= pin.size.value();
    factors.push_back({pin.loop, pin.size.value()});
  }
  std::vector<std::vector<int64_t>> parts(remainders.size());
  int64_t count = std::ssize(factors);
  for (size_t loop = 0; loop < parts.size(); ++loop)
    count += std::ssize(parts[loop] = primes_of(remainders[loop]));
  for (; count > most; --count) {
    std::vector<int64_t>& longest = *std::ranges::max_element(parts, {}, &std::vector<int64_t>::size);
    if (longest.size() < 2) break;
    longest[1] *= longest[0];
    longest.erase(longest.begin());
    std::ranges::sort(longest);
  }
  for (int loop = 0; loop < std::ssize(parts); ++loop) {
    for (const int64_t size : parts[loop]) factors.push_back({loop, size});
  }
  std::ranges::sort(factors);
  if (factors.size() > most_factors) return std::nullopt;
  return factors;
}

// A pin on a loop that the array takes whole has nothing to hold, and gives up its place.
std::vector<Pin> effective_pins(const std::vector<Pin>& pins, const std::vector<Factor>& factors) {
  std::vector<Pin> kept;
  const auto is_void = [&](const Pin& pin) {
    return pin.size == 1 || std::ranges::count(factors, pin.loop, &Factor::loop) == 0;
  };
  for (const Pin& pin : pins) {
    if (is_void(pin)) continue;
    Pin& moved = kept.emplace_back(pin);
    for (const Pin& other : pins) {
      if (is_void(other) && other.position >= 0 && other.position < pin.position) --moved.position;
      if (is_void(other) && other.position < 0 && other.position > pin.position) ++moved.position;
    }
  }
  return kept;
}

// For each place in an order, the factors that the pins let stand there. None if a pin is beyond the order.
std::optional<std::vector<FactorSet>> places_of(const Nest& nest, const std::vector<Factor>& factors) {
  const int count = static_cast<int>(factors.size());
  std::vector<FactorSet> places(count, (1U << count) - 1);
  for (const Pin& pin : effective_pins(nest.pins, factors)) {
    const int place = pin.position < 0 ? count + pin.position : pin.position;
    if (place < 0 || place >= count) return std::nullopt;
    for (int index = 0; index < count; ++index) {
      if (factors[index] != Factor{pin.loop, pin.size.value_or(factors[index].size)})
        places[place] &= ~(1U << index);
    }
  }
  return places;
}

// If exchanging the two spatial axes changes nothing, the loop that each becomes. Else each itself.
std::vector<int> mirror_of(const Nest& nest, std::span<const SpatialLoop> spatial,
                           const std::vector<Factor>& factors) {
  std::vector<int> same(nest.loops.size());
  std::iota(same.begin(), same.end(), 0);
  const auto windowed = std::ranges::find(nest.operands, size_t{2},
                                          [](const Operand& operand) { return operand.relations.size(); });
  if (windowed == nest.operands.end() || !nest.pins.empty()) return same;
  const Relation &x = windowed->relations[0], &y = windowed->relations[1];
  std::vector<int> mirror = same;
  std::swap(mirror[x.position_loop], mirror[y.position_loop]);
  std::swap(mirror[x.tap_loop], mirror[y.tap_loop]);
  bool holds = x.stride == y.stride && x.dilation == y.dilation && x.extent == y.extent;
  for (const SpatialLoop& part : spatial) holds = holds && mirror[part.loop] == part.loop;
  for (const Factor& factor : factors)
    holds = holds && std::ranges::count(factors, factor) ==
                         std::ranges::count(factors, Factor{mirror[factor.loop], factor.size});
  for (const Operand& operand : nest.operands) {
    holds = holds && (operand.relations.empty() || &operand == &*windowed);
    for (const int loop : same)
      holds = holds && (operand.relevant >> loop & 1) == (operand.relevant >> mirror[loop] & 1);
  }
  return holds ? mirror : same;
}

// LOMA. Equal factors keep their order, and of an order and its mirror image only one is priced.
void offer_filled_orders(CostModel& model, const std::vector<FactorSet>& places,
                         const std::vector<int>& mirror, Finalists& finalists) {
  const std::vector<Factor>& factors = model.factors();
  std::vector<uint8_t> kinds(factors.size());  // each factor's first equal
  for (size_t index = 0; index < kinds.size(); ++index)
    kinds[index] = std::ranges::find(factors, factors[index]) - factors.begin();
  do {
    const auto lopsided = std::ranges::find_if(
        kinds, [&](int kind) { return mirror[factors[kind].loop] != factors[kind].loop; });
    if (lopsided != kinds.end() && mirror[factors[*lopsided].loop] < factors[*lopsided].loop) continue;
    if (!std::ranges::equal(kinds, places,
                            [](int kind, FactorSet allowed) { return (allowed >> kind & 1) != 0; }))
      continue;
    Order order{}, seen{};
    for (size_t index = 0; index < kinds.size(); ++index) order[index] = kinds[index] + seen[kinds[index]]++;
    model.take(order);
    if (model.fill_memories() && finalists.would_take({model.energy_pj(), model.compute_cycles()}))
      finalists.offer(model, model.totals());
  } while (std::ranges::next_permutation(kinds).found);
}

// Room beyond a few times a layer's whole operands changes nothing, so requests that differ only there are
// one.
Mapper::Request without_spare_room(Mapper::Request request) {
  auto& [nest, site] = request;
  std::vector<double> ample_bits(site.capacities_bits.size());
  for (size_t index = 0; index < nest.operands.size(); ++index) {
    const Operand& operand = nest.operands[index];
    for (const int memory : site.levels[index])
      ample_bits[memory] += ample_copies * operand.footprint(nest.sizes()) *
                            static_cast<double>(std::max({operand.bits, index == 0 ? nest.final_bits : 1}));
  }
  for (size_t memory = 0; memory < ample_bits.size(); ++memory)
    site.capacities_bits[memory] = std::min(site.capacities_bits[memory], ample_bits[memory]);
  return request;
}

}  // namespace

std::shared_ptr<const Mapping> best_mapping(const Hardware& hardware, const Nest& nest, const Site& site,
                                            const SearchOptions& options) {
  Finalists finalists(options.objective, options.pj_per_cycle, !options.as_zigzag);
  for (const Unrolling& unrolling :
       candidate_unrollings(hardware, nest, options.as_zigzag, options.most_unrollings)) {
    const std::vector<SpatialLoop> spatial = spatial_loops(nest, unrolling);
    const Remainders remainders = remainders_of(nest, spatial, options.as_zigzag);
    const double steps =
        std::accumulate(remainders.begin(), remainders.end(), 1.0, std::multiplies<double>());
    if (!finalists.would_take({0, steps * hardware.cycles_per_step()})) continue;
    const std::optional<std::vector<Factor>> factors = factors_of(nest, remainders, options.most_permuted);
    const std::optional<std::vector<FactorSet>> places = factors ? places_of(nest, *factors) : std::nullopt;
    if (!factors || !places) continue;
    CostModel model(hardware, nest, site, spatial, *factors);
    if (options.as_zigzag) {
      offer_filled_orders(model, *places, mirror_of(nest, spatial, *factors), finalists);
    } else {
      offer_tilings(hardware, site, model, *places, finalists);
    }
  }
  return finalists.winner() ? std::make_shared<const Mapping>(*finalists.winner()) : nullptr;
}

std::vector<std::shared_ptr<const Mapping>> Mapper::solve(const std::vector<Request>& requests) {
  std::vector<decltype(known_)::iterator> entries, fresh;
  for (const Request& request : requests) {
    const auto [entry, is_new] = known_.try_emplace(without_spare_room(request));
    entries.push_back(entry);
    if (is_new) fresh.push_back(entry);
  }
  std::atomic<size_t> next = 0;
  const auto work = [&](bool reports) {
    for (size_t index = next++; index < fresh.size(); index = next++) {
      fresh[index]->second =
          best_mapping(hardware_, fresh[index]->first.first, fresh[index]->first.second, options_);
      if (reports && progress_)
        progress_(static_cast<int64_t>(known_.size() - fresh.size() + index + 1), std::ssize(known_));
    }
  };
  const size_t threads =
      std::min<size_t>(threads_ > 0 ? threads_ : std::thread::hardware_concurrency(), fresh.size());
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads) helpers.push_back(std::async(std::launch::async, work, false));
  work(true);
  for (std::future<void>& helper : helpers) helper.get();

  std::vector<std::shared_ptr<const Mapping>> mappings;
  mappings.reserve(entries.size());
  for (const auto& entry : entries) mappings.push_back(entry->second);
  return mappings;
}

}  // namespace snugc::estimate

#include "explore/mapper.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <thread>

#include "explore/unrollings.h"

namespace snugc::estimate {
namespace {

constexpr size_t screened_unrollings = 64;

using Score = std::pair<double, double>;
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

class OrderSearch {
 public:
  OrderSearch(const Hardware& hardware, const Nest& nest, const Site& site, std::vector<SpatialLoop> spatial,
              std::vector<Factor> factors, const SearchOptions& options)
      : nest_(nest),
        spatial_(std::move(spatial)),
        factors_(std::move(factors)),
        model_(hardware, nest, site, spatial_, factors_),
        objective_(options.objective),
        limits_tiles_(!options.as_zigzag) {}

  // Equal factors keep their order, and of an order and its mirror image only one is priced.
  void try_all() {
    const std::vector<Pin> pins = effective_pins(nest_.pins, factors_);
    const std::vector<int> mirror = mirror_of(nest_, spatial_, factors_);
    const int count = static_cast<int>(factors_.size());
    std::vector<uint8_t> kinds(count);  // each factor's first equal
    for (int index = 0; index < count; ++index)
      kinds[index] = std::ranges::find(factors_, factors_[index]) - factors_.begin();
    do {
      const auto lopsided = std::ranges::find_if(
          kinds, [&](int kind) { return mirror[factors_[kind].loop] != factors_[kind].loop; });
      if (lopsided != kinds.end() && mirror[factors_[*lopsided].loop] < factors_[*lopsided].loop) continue;
      const auto is_kept = [&](const Pin& pin) {
        const int position = pin.position < 0 ? count + pin.position : pin.position;
        if (position < 0 || position >= count) return false;
        const Factor& factor = factors_[kinds[position]];
        return factor.loop == pin.loop && factor.size == pin.size.value_or(factor.size);
      };
      if (!std::ranges::all_of(pins, is_kept)) continue;
      Order order{}, seen{};
      for (int index = 0; index < count; ++index) order[index] = kinds[index] + seen[kinds[index]]++;
      attempt(order);
    } while (std::ranges::next_permutation(kinds).found);
  }

  // Just the orders that keep one operand still for the longest, and then another.
  void try_stationary() {
    for (const Operand& first : nest_.operands) {
      for (const Operand& second : nest_.operands) {
        Order order{};
        const std::span used(order.data(), factors_.size());
        std::iota(used.begin(), used.end(), 0);
        std::ranges::stable_sort(used, {}, [&](int index) {
          return std::pair(~first.irrelevant() >> factors_[index].loop & 1,
                           ~second.irrelevant() >> factors_[index].loop & 1);
        });
        attempt(order);
      }
    }
  }

  const std::optional<Score>& score() const { return score_; }

  Mapping best() {
    model_.allocate(best_, best_limit_bits_);
    model_.energy_pj();
    Mapping mapping{model_.totals(), spatial_, {}, model_.cuts(), model_.levels()};
    for (size_t index = 0; index < factors_.size(); ++index) mapping.order.push_back(factors_[best_[index]]);
    return mapping;
  }

 private:
  // LOMA fills each memory, and a large tile is slow to start on. So an order is cut again and again, each
  // time with a smaller largest tile.
  void attempt(const Order& order) {
    for (double limit_bits = INFINITY; model_.allocate(order, limit_bits);) {
      const double energy_pj = model_.energy_pj(), tile_bits = model_.largest_chosen_tile_bits();
      if (std::isinf(energy_pj)) return;
      // Smaller tiles are read more often.
      if (objective_ == Objective::energy && score_ && energy_pj > score_->first) return;
      const Totals totals = model_.totals();
      const Score score = score_of(objective_, energy_pj, totals.latency_cycles());
      if (!score_ || score < *score_) {
        score_ = score;
        best_ = order;
        best_limit_bits_ = limit_bits;
      }
      const double least_cycles = totals.compute_cycles + totals.drain_cycles;
      if (!limits_tiles_ || tile_bits == 0 || !(score_of(objective_, energy_pj, least_cycles) < *score_))
        return;
      limit_bits = tile_bits - 1;
    }
  }

  const Nest& nest_;
  std::vector<SpatialLoop> spatial_;
  std::vector<Factor> factors_;
  CostModel model_;
  Objective objective_;
  bool limits_tiles_;
  std::optional<Score> score_;
  Order best_{};
  double best_limit_bits_ = INFINITY;
};

}  // namespace

Score score_of(Objective objective, double energy_pj, double latency_cycles) {
  switch (objective) {
    case Objective::latency: return {latency_cycles, energy_pj};
    case Objective::energy: return {energy_pj, latency_cycles};
    case Objective::edp: break;
  }
  return {energy_pj * latency_cycles, 0};
}

std::shared_ptr<const Mapping> best_mapping(const Hardware& hardware, const Nest& nest, const Site& site,
                                            const SearchOptions& options) {
  const auto search_for = [&](const Unrolling& unrolling, int most_permuted) -> std::unique_ptr<OrderSearch> {
    std::vector<SpatialLoop> spatial = spatial_loops(nest, unrolling);
    const std::optional<std::vector<Factor>> factors =
        factors_of(nest, remainders_of(nest, spatial, options.as_zigzag), most_permuted);
    return factors
               ? std::make_unique<OrderSearch>(hardware, nest, site, std::move(spatial), *factors, options)
               : nullptr;
  };
  const std::vector<Unrolling> unrollings =
      candidate_unrollings(hardware, nest, options.as_zigzag,
                           options.as_zigzag ? options.searched_unrollings : screened_unrollings);
  std::vector<std::pair<Score, const Unrolling*>> ranked;
  for (const Unrolling& unrolling : unrollings) {
    const std::unique_ptr<OrderSearch> screen =
        unrollings.size() > options.searched_unrollings ? search_for(unrolling, 0) : nullptr;
    if (screen) screen->try_stationary();
    ranked.emplace_back(screen && screen->score() ? *screen->score() : Score{INFINITY, 0}, &unrolling);
  }
  std::ranges::sort(ranked);

  std::unique_ptr<OrderSearch> best;
  size_t searched = 0;
  for (const auto& entry : ranked) {
    if (best && searched >= options.searched_unrollings) break;
    std::unique_ptr<OrderSearch> search = search_for(*entry.second, options.most_permuted);
    if (search) search->try_all();
    ++searched;
    if (search && search->score() && (!best || search->score() < best->score())) best = std::move(search);
  }
  return best ? std::make_shared<const Mapping>(best->best()) : nullptr;
}

std::vector<std::shared_ptr<const Mapping>> Mapper::solve(const std::vector<Request>& requests) {
  std::vector<decltype(known_)::iterator> entries, fresh;
  for (const Request& request : requests) {
    const auto [entry, is_new] = known_.try_emplace(request);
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

#include "explore/unrollings.h"

#include <algorithm>

#include "base/integers.h"

namespace snugc::estimate {
namespace {

constexpr size_t beam_width = 256;

struct Feed {
  const Memory& memory;
  const Operand& operand;
};

// Each operand of a memory that has none below it.
std::vector<Feed> innermost_feeds(const Hardware& hardware, const Nest& nest) {
  std::vector<Feed> feeds;
  for (const Operand& operand : nest.operands) {
    const int level = hardware.levels_of(operand.link)[0];
    const Memory& memory = hardware.memories[level];
    if (operand.bits > 0 &&
        std::ranges::all_of(memory.links, [&](Link link) { return hardware.levels_of(link)[0] == level; }))
      feeds.push_back({memory, operand});
  }
  return feeds;
}

bool depends(const Feed& feed, size_t dimension, int loop) {
  return (feed.memory.served_dimensions >> dimension & 1) != 0 &&
         (feed.operand.irrelevant() >> loop & 1) == 0;
}

class Limits {
 public:
  Limits(const Hardware& hardware, const Nest& nest)
      : hardware_(hardware), nest_(nest), feeds_(innermost_feeds(hardware, nest)) {}

  int64_t most(size_t dimension, int loop) const {
    if (loop == nest_.time_loop) return 1;
    int64_t size = std::min(nest_.loops[loop].size, hardware_.dimensions[dimension].size);
    for (const Feed& feed : feeds_) {
      const Link link = feed.operand.link;
      const Port& port =
          feed.memory.ports[feed.memory.port_for[link][link == output ? from_lower : to_lower]];
      if (depends(feed, dimension, loop))
        size = std::min(size, static_cast<int64_t>(port.most_bits) / feed.operand.bits);
    }
    return std::max<int64_t>(size, 1);
  }

  // Shrinks the widest factors until each innermost memory holds what it feeds the array at once.
  void fit(Unrolling& unrolling) const {
    for (const Feed& feed : feeds_) {
      std::vector<int64_t*> sizes;
      for (size_t dimension = 0; dimension < unrolling.size(); ++dimension) {
        for (Factor& factor : unrolling[dimension]) {
          if (depends(feed, dimension, factor.loop)) sizes.push_back(&factor.size);
        }
      }
      while (!sizes.empty()) {
        int64_t bits = feed.operand.bits;
        for (const int64_t* size : sizes) bits *= *size;
        int64_t& widest = **std::ranges::max_element(sizes, {}, [](const int64_t* size) { return *size; });
        if (static_cast<double>(bits) <= feed.memory.size_bits || widest == 1) break;
        widest -= 1 + widest / 4096;
      }
    }
  }

 private:
  const Hardware& hardware_;
  const Nest& nest_;
  std::vector<Feed> feeds_;
};

int64_t unrolled(const Unrolling& unrolling, int loop) {
  int64_t size = 1;
  for (const std::vector<Factor>& factors : unrolling) {
    for (const Factor& factor : factors) size *= factor.loop == loop ? factor.size : 1;
  }
  return size;
}

Unrolling given_unrolling(const Hardware& hardware, const Nest& nest, const Limits& limits) {
  Unrolling unrolling(hardware.dimensions.size());
  for (size_t dimension = 0; dimension < unrolling.size(); ++dimension) {
    int64_t room = hardware.dimensions[dimension].size;
    for (const Factor& factor : nest.given_unrolling[dimension].value_or(std::vector<Factor>())) {
      const int64_t left = nest.loops[factor.loop].size / unrolled(unrolling, factor.loop);
      unrolling[dimension].push_back(
          {factor.loop, std::min({factor.size, limits.most(dimension, factor.loop), room, left})});
      room /= unrolling[dimension].back().size;
    }
  }
  return unrolling;
}

// The ways to fill one dimension of an unrolling.
std::vector<std::vector<Factor>> fillings(const Hardware& hardware, const Nest& nest, const Limits& limits,
                                          const Unrolling& unrolling, size_t dimension, bool as_zigzag) {
  const auto widest = [&](int loop, int64_t room) {
    const bool is_allowed = (nest.allowed_loops[dimension] >> loop & 1) != 0;
    return is_allowed ? std::min({limits.most(dimension, loop),
                                  nest.loops[loop].size / unrolled(unrolling, loop), room})
                      : 1;
  };
  const int64_t units = hardware.dimensions[dimension].size;
  std::vector<std::vector<Factor>> ways = {{}};
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop) {
    const int64_t size = widest(loop, units);
    for (int64_t part = std::min<int64_t>(size, 1 << 16); as_zigzag && part > 1; --part) {
      if (limits.most(dimension, loop) % part == 0) ways.push_back({{loop, part}});
    }
    if (as_zigzag || size == 1) continue;
    ways.push_back({{loop, size}});
    for (int other = 0; other < std::ssize(nest.loops); ++other) {
      if (other != loop && widest(other, units / size) > 1)
        ways.push_back({{loop, size}, {other, widest(other, units / size)}});
    }
  }
  return ways;
}

// Lower is better.
double rank_of(const Nest& nest, const Unrolling& unrolling, bool as_zigzag) {
  double cycles = 1, units = 1, widest = 1;
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop) {
    const int64_t size = unrolled(unrolling, loop);
    cycles *= static_cast<double>(ceil_div(nest.loops[loop].size, size));
    units *= static_cast<double>(size);
    widest = std::max(widest, static_cast<double>(size));
  }
  return as_zigzag ? -units - units / widest : cycles;
}

}  // namespace

std::vector<Unrolling> candidate_unrollings(const Hardware& hardware, const Nest& nest, bool as_zigzag,
                                            size_t count) {
  const Limits limits(hardware, nest);
  using Ranked = std::pair<double, Unrolling>;
  std::vector<Ranked> beam = {{0, given_unrolling(hardware, nest, limits)}};
  limits.fit(beam[0].second);
  for (size_t dimension = 0; dimension < hardware.dimensions.size(); ++dimension) {
    if (nest.given_unrolling[dimension]) continue;
    std::vector<Ranked> next;
    for (const Ranked& known : beam) {
      for (std::vector<Factor>& factors :
           fillings(hardware, nest, limits, known.second, dimension, as_zigzag)) {
        Unrolling unrolling = known.second;
        std::ranges::sort(factors);
        unrolling[dimension] = std::move(factors);
        limits.fit(unrolling);
        const double rank = rank_of(nest, unrolling, as_zigzag);
        next.emplace_back(rank, std::move(unrolling));
      }
    }
    std::ranges::sort(next);
    next.erase(std::ranges::unique(next).begin(), next.end());
    next.resize(std::min(next.size(), beam_width));
    beam = std::move(next);
  }
  std::vector<Unrolling> best;
  for (size_t index = 0; index < std::min(count, beam.size()); ++index)
    best.push_back(std::move(beam[index].second));
  return best;
}

}  // namespace snugc::estimate

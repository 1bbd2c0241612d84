// A layer as a nest of loops, and how a mapping file says to run it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "explore/hardware.h"

namespace snugc::estimate {

constexpr int most_loops = 10;
constexpr int most_operands = 3;
constexpr int64_t most_size = int64_t{1} << 31;  // of a loop

using LoopSizes = std::array<double, most_loops>;
constexpr LoopSizes unit_sizes = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

struct Loop {
  std::string name;
  int64_t size = 1;

  auto operator<=>(const Loop&) const = default;
};

// An axis that is indexed by stride * (one loop) + dilation * (another).
struct Relation {
  int position_loop = 0;
  int64_t stride = 1;
  int tap_loop = 0;
  int64_t dilation = 1;
  int64_t extent = 1;  // without padding

  // How many indices so many positions and taps touch, padding included.
  int64_t touched(int64_t positions, int64_t taps) const;
  auto operator<=>(const Relation&) const = default;
};

struct Operand {
  std::string name;
  uint32_t relevant = 0;  // a bit for each loop that indexes it directly
  std::vector<Relation> relations;
  int64_t bits = 8;  // of the output, while it is a partial sum
  Link link = output;

  // The loops that it does not depend on.
  uint32_t irrelevant() const;
  // The elements that loops of these sizes touch.
  double footprint(const LoopSizes& sizes) const;
  auto operator<=>(const Operand&) const = default;
};

struct Factor {
  int loop = 0;
  int64_t size = 1;

  auto operator<=>(const Factor&) const = default;
};

// The loops that each dimension of the array unrolls.
using Unrolling = std::vector<std::vector<Factor>>;

// A place in the order of temporal loops: from the innermost, or if negative from beyond the outermost.
struct Pin {
  int position = 0;
  int loop = 0;
  std::optional<int64_t> size;

  auto operator<=>(const Pin&) const = default;
};

// Equal nests cost the same.
struct Nest {
  std::vector<Loop> loops;
  std::vector<Operand> operands;  // the output, and then the inputs as the equation has them
  int64_t final_bits = 8;
  std::vector<std::optional<std::vector<Factor>>> given_unrolling;  // by dimension
  std::vector<uint32_t> allowed_loops;                              // likewise, where none is given
  std::vector<Pin> pins;
  std::optional<int> time_loop;  // each of whose steps needs the last one's results, so it is outermost

  LoopSizes sizes() const;
  int64_t macs() const;
  int find_loop(const std::string& name) const;  // -1 if it has none
  auto operator<=>(const Nest&) const = default;
};

}  // namespace snugc::estimate

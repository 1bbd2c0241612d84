#include "ethos/blocks.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace snugc::ethos {
namespace {

using Kind = Operation::Kind;

constexpr Extent largest_block = {32, 64, 128};
constexpr int64_t bank_bytes = 1024;
constexpr int output_banks = 2;
constexpr int table_banks = 2;
constexpr int part_taps = 8;  // a larger kernel is taken in parts

double real(int64_t number) { return static_cast<double>(number); }

Extent least_of(Extent a, Extent b) {
  return {std::min(a.height, b.height), std::min(a.width, b.width), std::min(a.depth, b.depth)};
}

Extent in_units(Extent extent, Extent unit) {
  return {ceil_div(extent.height, unit.height), ceil_div(extent.width, unit.width),
          ceil_div(extent.depth, unit.depth)};
}

// Those that cut an extent into nearly equal parts.
std::vector<int64_t> even_parts(int64_t extent, int64_t unit, int64_t most) {
  std::vector<int64_t> sizes;
  for (int64_t size = unit; size <= std::min(most, round_up(extent, unit)); size += unit) {
    if (size == unit || ceil_div(extent, size) < ceil_div(extent, size - unit)) sizes.push_back(size);
  }
  return sizes;
}

class Trial {
 public:
  Trial(const Npu& npu, const Operation& op, Extent block)
      : npu_(npu), op_(op), input_(op.input_shape()), block_(block), input_block_(input_block()) {}

  // Inputs and sums are both held twice over.
  std::optional<Blocking> layout() const {
    const auto banks = [](int64_t bytes, int64_t granule) {
      return static_cast<int>(round_up(2 * ceil_div(bytes, bank_bytes), granule));
    };
    const int element_bytes = op_.input.element_bytes;
    const int inputs =
        banks(input_block_.height * input_block_.width * round_up(input_block_.depth * element_bytes, 8),
              int64_t{std::max(2, npu_.core_macs / 32)} * (element_bytes == 4 ? 2 : 1));
    const int end = npu_.banks() - (npu_.keeps_table() || !op_.table_bytes.empty() ? table_banks : 0);
    if (op_.is_elementwise()) {
      if (output_banks + inputs * (op_.second ? 2 : 1) > end) return std::nullopt;
      return Blocking{block_, output_banks + inputs, end, end};
    }
    constexpr int granules[2][4] = {{4, 4, 8, 16}, {4, 8, 12, 20}};
    const int sums =
        banks(block_.height * block_.width * round_up(block_.depth, 8) * (op_.has_wide_sums ? 5 : 4),
              granules[op_.has_wide_sums ? 1 : 0][size_index()]);
    if (output_banks + inputs + sums > end) return std::nullopt;
    return Blocking{block_, 0, output_banks + inputs, end - sums};
  }

  void add_times(Blocking& blocking) const {
    const std::array<double, 2> ports = port_cycles();
    blocking.cycles = static_cast<int64_t>(std::ceil(std::max({pipeline_cycles(), ports[0], ports[1]})));
    if (npu_.constants.port != npu_.sram.port)
      blocking.constants_cycles = static_cast<int64_t>(ports.at(npu_.constants.port));
  }

 private:
  int size_index() const { return std::countr_zero(static_cast<unsigned>(npu_.core_macs / 32)); }
  bool is_kernel_first() const { return op_.packed.traversal.is_kernel_first; }

  Extent input_block() const {
    const auto reach = [](const Axis& axis, int64_t outputs, int64_t unit) {
      return round_up((outputs - 1) * axis.stride + std::min(axis.span(), part_taps), unit);
    };
    const int64_t depth = !op_.reduces_depth() ? block_.depth
                          : op_.input.element_bytes == 2
                              ? round_up(std::min<int64_t>(input_.depth, 16), 4)
                              : round_up(std::min<int64_t>(input_.depth, is_kernel_first() ? 16 : 32), 8);
    return {reach(op_.y, block_.height, npu_.micro_block().height),
            reach(op_.x, block_.width, npu_.micro_block().width), depth};
  }

  // A short burst holds the bus as long as a whole one.
  double move_cycles(const Map& map, int64_t map_depth, int64_t elements) const {
    const bool writes = &map == &op_.output;
    const Extent& block = writes ? block_ : input_block_;
    int64_t run = writes ? std::min(block.depth, brick_channels * npu_.cores) : block.depth;
    if (map.is_bricks) {
      run = brick_channels * block.width * (writes ? npu_.cores : 1);
    } else if (map_depth * map.element_bytes == block.depth && (block.depth <= brick_channels || !writes)) {
      run = block.width * block.depth;
    }
    return real(elements * map.element_bytes * map.bus.burst_bytes) /
           real(std::min(map.bus.burst_bytes, run * map.element_bytes)) / map.bus.bytes_per_cycle;
  }

  static int64_t stored(const Map& map, Extent shape) {
    return shape.height * shape.width * round_up(shape.depth, map.is_bricks ? brick_channels : 1);
  }

  std::array<double, 2> port_cycles() const {
    std::array<double, 2> cycles{};
    const auto move = [&](const Map& map, Extent shape, int64_t elements) {
      cycles.at(map.bus.port) += move_cycles(map, shape.depth, elements);
    };
    move(op_.output, op_.shape, stored(op_.output, op_.shape));
    if (op_.is_elementwise()) {
      move(op_.input, input_, stored(op_.input, op_.shape));
      if (op_.second) {
        move(*op_.second, op_.second_shape,
             stored(*op_.second, op_.second_shape.count() > 1 ? op_.shape : Extent{}));
      }
      return cycles;
    }
    const Extent blocks = in_units(op_.shape, block_), seen = least_of(input_block_, input_);
    const int64_t visits = blocks.height * blocks.width * (op_.reduces_depth() ? blocks.depth : 1) *
                           ceil_div(op_.y.size, part_taps) * ceil_div(op_.x.size, part_taps);
    move(op_.input, input_, visits * stored(op_.input, {seen.height, seen.width, input_.depth}));
    // Weights are fetched again for each block of positions.
    cycles.at(op_.constants_bus.port) +=
        real(blocks.height * blocks.width * op_.packed.size_bytes()) / op_.constants_bus.bytes_per_cycle;
    return cycles;
  }

  // Of the output unit.
  double element_cycles() const {
    using Row = std::array<double, 4>;
    Row row = op_.kind == Kind::max_pool ? Row{1, 0.5, 0.25, 0.125} : Row{2, 1, 0.5, 0.25};
    if (op_.is_elementwise() && op_.input.element_bytes == 4) {
      row = op_.second ? Row{3, 1.5, 1.25, 1.125} : Row{2, 1, 0.75, 0.625};
    } else if (op_.kind == Kind::multiply || op_.has_wide_sums) {
      row = {3, 1.5, 0.75, op_.output.element_bytes == 4 ? 0.5 : 0.375};
    } else if (op_.kind == Kind::add || op_.kind == Kind::subtract) {
      row = {6, 3, 1.5, 0.75};
    }
    return std::max(row.at(size_index()), op_.table_bytes.empty() ? 0.0 : 1.0) / npu_.cores;
  }

  // Of the MAC array, for one block. Few positions leave it waiting for weights.
  double mac_cycles(Extent micro_blocks) const {
    const int64_t positions = micro_blocks.height * micro_blocks.width, groups = micro_blocks.depth;
    const int64_t depth = std::min(input_block_.depth, input_.depth), element_bytes = op_.input.element_bytes;
    const auto part_cycles = [&](int64_t taps) {
      if (op_.kind == Kind::max_pool || op_.kind == Kind::average_pool)
        return std::max<int64_t>(4, taps) * positions * groups *
               (npu_.core_macs > 32 ? 4 * element_bytes : 1);
      const bool is_depthwise = op_.kind == Kind::depthwise;
      const int64_t steps = ceil_div(taps, is_depthwise ? 4 : is_kernel_first() ? 4 / element_bytes : 1);
      const int64_t work =
          std::max(4 * positions * (is_depthwise ? element_bytes : 1), 4 * npu_.micro_block().depth);
      const int64_t stalls = positions > 1 ? 0 : groups == 1 ? steps : (steps - 1) * groups;
      return (is_kernel_first() ? ceil_div(depth, 8) : 1) * (work * steps * groups + 2 * stalls);
    };
    int64_t cycles = 0;
    for (int y = 0; y < op_.y.size; y += part_taps) {
      for (int x = 0; x < op_.x.size; x += part_taps)
        cycles +=
            part_cycles(int64_t{std::min(part_taps, op_.y.size - y)} * std::min(part_taps, op_.x.size - x));
    }
    return real(cycles * (op_.reduces_depth() ? ceil_div(input_.depth, depth) : 1)) / npu_.cores;
  }

  double pipeline_cycles() const {
    const Extent block = least_of(block_, op_.shape);
    const auto read_cycles = [&](const Map& map, Extent shape) {
      return real(map.bus.read_latency_cycles) +
             move_cycles(map, shape.depth, least_of(input_block_, shape).count());
    };
    const double first_read =
        std::max(read_cycles(op_.input, input_), op_.second ? read_cycles(*op_.second, op_.second_shape) : 0);
    const double last_write =
        real(op_.output.bus.write_latency_cycles) + move_cycles(op_.output, op_.shape.depth, block.count());
    const double each = element_cycles();
    if (op_.is_elementwise()) {
      return std::max(each, (std::max(first_read, last_write) / real(block_.count()) + each) / 4) *
             real(stored(op_.output, op_.shape));
    }
    // A single row lets the largest array take four pixels of it at once.
    const bool is_flat = op_.kind == Kind::conv && npu_.micro_block().height == 2 && op_.shape.height == 1 &&
                         op_.y.size == 1 && op_.shape.width % 2 == 0;
    const Extent unit = is_flat ? Extent{1, 4, 8} : npu_.micro_block();
    const double blocks = real(in_units(op_.shape, unit).count()) / real(in_units(block, unit).count());
    const double macs = mac_cycles(in_units(block, unit));
    const double scales =
        op_.has_filter() ? real(10 * block.depth * op_.constants_bus.read_latency_cycles) / 256 : 0;
    const double output = std::max(each * real(block.count()), scales);
    const double issue = ((blocks > 1 ? std::abs(last_write - first_read) : 0) + macs + output) / 4;
    const double shorter = std::max(std::min(macs, output), issue), longer = std::max({macs, output, issue});
    return first_read + longer * blocks + shorter + last_write;
  }

  const Npu& npu_;
  const Operation& op_;
  Extent input_;
  Extent block_;
  Extent input_block_;
};

}  // namespace

std::vector<int64_t> block_depths(const Npu& npu, int64_t depth) {
  // Channels are split only between bricks. Each core gets whole micro-blocks.
  const int64_t whole = round_up(depth, npu.micro_block().depth * npu.cores);
  std::vector<int64_t> depths = even_parts(depth, brick_channels, largest_block.depth);
  std::erase_if(depths, [&](int64_t part) { return part >= whole; });
  if (whole <= largest_block.depth) depths.push_back(whole);
  return depths;
}

Blocking best_blocking(const Npu& npu, const Operation& op) {
  const Extent unit = npu.micro_block();
  const std::vector<int64_t> heights = even_parts(op.shape.height, unit.height, largest_block.height),
                             widths = even_parts(op.shape.width, unit.width, largest_block.width);
  Blocking best;
  for (const int64_t depth :
       op.has_filter() ? std::vector{op.packed.traversal.block_depth} : block_depths(npu, op.shape.depth)) {
    for (const int64_t height : heights) {
      for (const int64_t width : widths) {
        const Trial trial(npu, op, {height, width, depth});
        std::optional<Blocking> blocking = trial.layout();
        if (!blocking) break;
        trial.add_times(*blocking);
        if (best.cycles == 0 || blocking->cycles <= best.cycles) best = *blocking;
      }
    }
  }
  return best;
}

int64_t transfer_cycles(const Bus& from, const Bus& to, int64_t bytes) {
  return from.read_latency_cycles +
         static_cast<int64_t>(real(bytes) / std::min(from.bytes_per_cycle, to.bytes_per_cycle));
}

}  // namespace snugc::ethos

#include "ethos/stream.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "ethos/blocks.h"

namespace snugc::ethos {
namespace {

using Kind = Operation::Kind;

// clang-format off
// Commands of one word, whose upper half is the parameter.
enum Short : int {
  stop = 0x00, start_conv = 0x02, start_depthwise = 0x03, start_pool = 0x05, start_elementwise = 0x06,
  start_dma = 0x10, wait_dma = 0x11, wait_kernel = 0x12,
  pad_top = 0x100, pad_left = 0x101, pad_right = 0x102, pad_bottom = 0x103,
  ifm_depth = 0x104, ifm_precision = 0x105, ifm_upscale = 0x107, ifm_banks_end = 0x10d,
  ofm_width = 0x111, ofm_height = 0x112, ofm_depth = 0x113, ofm_precision = 0x114,
  block_width = 0x115, block_height = 0x116, block_depth = 0x117,
  kernel_width = 0x120, kernel_height = 0x121, kernel_stride = 0x122, parallel_mode = 0x123,
  sum_format = 0x124, activation = 0x125, activation_least = 0x126, activation_most = 0x127,
  weight_region = 0x128, scale_region = 0x129, sum_banks_start = 0x12d, block_dependency = 0x12f,
  dma_source_region = 0x130, dma_destination_region = 0x131,
  ifm2_broadcast = 0x180, ifm2_precision = 0x185, ifm2_banks_start = 0x18d,
};

// Those that a second word follows.
enum Long : int {
  weight_base = 0x20, scale_base = 0x22, ofm_scale = 0x24, first_operand_scale = 0x25, second_operand_scale = 0x26,
  dma_source = 0x30, dma_destination = 0x31, dma_length = 0x32,
  second_core = 0x70,  // added to the codes of the bases and of the lengths, which follow them
};
// clang-format on

constexpr int long_flag = 0x4000;
constexpr int64_t table_banks_bytes = 2048;
constexpr size_t most_running_operations = 2;

int size_code(int element_bytes) { return std::countr_zero(static_cast<unsigned>(element_bytes)); }
int flag(bool is_set, int bit) { return is_set ? 1 << bit : 0; }
int region_code(Region region) { return region == Region::shram ? 0x103 : static_cast<int>(region); }
int input_precision(const Map& map) { return 1 | size_code(map.element_bytes) << 2 | flag(map.is_bricks, 6); }

}  // namespace

struct Stream::MapRegisters {
  int zero_point;
  int first_width;  // followed by the heights of the left and the right tile
  int region;
  int bases;  // four, followed by the strides of pixels, rows and bricks
};

bool Stream::Touches::conflict_with(const Touches& other) const {
  const auto meet = [](const std::vector<Span>& some, const std::vector<Span>& others) {
    return std::ranges::any_of(some, [&](const Span& a) {
      return std::ranges::any_of(others, [&](const Span& b) {
        return a.region == b.region && !intersection(a.bytes, b.bytes).empty();
      });
    });
  };
  return meet(writes, other.reads) || meet(writes, other.writes) || meet(reads, other.writes);
}

Stream::Stream(const Npu& npu) : npu_(npu) {
  if (npu.is_u65) set(parallel_mode, npu.cores - 1);
  set(block_dependency, 0);
  set(ifm_upscale, 0);
}

void Stream::command(int code, int64_t parameter) {
  words_.push_back(static_cast<uint32_t>(code) | static_cast<uint32_t>(parameter & UINT16_MAX) << 16);
}

void Stream::set(int code, int64_t value) {
  invariant(value >= INT16_MIN && value <= UINT16_MAX, "a value fits its register");
  const auto [entry, is_new] = registers_.try_emplace(code, value);
  if (std::exchange(entry->second, value) != value || is_new) command(code, value);
}

void Stream::set_long(int code, int64_t value, int64_t parameter) {
  invariant(value >= 0 && value <= UINT32_MAX, "a value fits its register");
  const int64_t both = parameter << 32 | value;
  const auto [entry, is_new] = registers_.try_emplace(code | long_flag, both);
  if (std::exchange(entry->second, both) == both && !is_new) return;
  command(code | long_flag, parameter);
  words_.push_back(static_cast<uint32_t>(value));
}

void Stream::wait(int code, std::deque<Touches>& running, const Touches& next) {
  const auto newest = std::find_if(running.rbegin(), running.rend(),
                                   [&](const Touches& touches) { return touches.conflict_with(next); });
  if (newest == running.rend()) return;
  command(code, newest - running.rbegin());
  running.erase(running.begin(), newest.base());
}

void Stream::copy(Address from, Address to, int64_t bytes) {
  const Touches touches = {{{from.region, {from.offset_bytes, from.offset_bytes + bytes}}},
                           {{to.region, {to.offset_bytes, to.offset_bytes + bytes}}}};
  set(dma_source_region, region_code(from.region));
  set_long(dma_source, from.offset_bytes);
  set(dma_destination_region, region_code(to.region));
  set_long(dma_destination, to.offset_bytes);
  set_long(dma_length, bytes);
  wait(wait_kernel, operations_, touches);
  wait(wait_dma, copies_, touches);
  command(start_dma);
  copies_.push_back(touches);
  if (copies_.size() > (npu_.is_u65 ? 2 : 1)) copies_.pop_front();
  // Another table may come to lie where this one did.
  if (table_ && table_->region == to.region) table_.reset();
}

void Stream::set_map(const MapRegisters& registers, const Map& map, Extent shape, const Locate& locate,
                     std::vector<Span>& spans) {
  const auto row_at = [&](int64_t row) { return locate(map, map.offset_bytes + row * map.row_step_bytes); };
  const int64_t pixel_bytes = shape.depth * map.element_bytes;
  const int64_t pixel_step_bytes = std::max(map.pixel_step_bytes, shape.width == 1 ? pixel_bytes : 0);
  // A map of bricks may leave out the last columns.
  const int64_t row_bytes =
      map.is_bricks ? map.row_step_bytes : (shape.width - 1) * pixel_step_bytes + pixel_bytes;
  std::vector<std::pair<int64_t, Address>> runs = {{0, row_at(0)}};
  for (int64_t row = 1; row < shape.height; ++row) {
    if (row_at(row) != runs.back().second + (row - runs.back().first) * map.row_step_bytes)
      runs.emplace_back(row, row_at(row));
  }
  invariant(runs.size() <= 2, "what the NPU touches at once lies in two runs of rows");
  const int64_t first_rows = runs.size() == 1 ? shape.height : runs[1].first;
  for (size_t index = 0; index < runs.size(); ++index) {
    const int64_t start = runs[index].second.offset_bytes,
                  rows = index == 0 ? first_rows : shape.height - first_rows;
    spans.push_back(
        {runs[index].second.region, {start, start + (rows - 1) * map.row_step_bytes + row_bytes}});
  }
  if (runs.size() > 1 && (!map.is_bricks || runs[1].second.offset_bytes > runs[0].second.offset_bytes))
    has_untried_tiles_ = true;

  set(registers.region, region_code(runs[0].second.region));
  set_long(registers.bases, runs[0].second.offset_bytes);
  set_long(registers.bases + 1, 0);
  // A tile that no row lies in keeps the base that it had.
  if (runs.size() > 1 || !registers_.contains((registers.bases + 2) | long_flag))
    set_long(registers.bases + 2, runs.back().second.offset_bytes);
  set_long(registers.bases + 3, 0);
  const int64_t brick_bytes = brick_channels * map.element_bytes;
  set_long(registers.bases + 4, map.is_bricks ? brick_bytes : pixel_step_bytes);
  set_long(registers.bases + 5, map.row_step_bytes);
  set_long(registers.bases + 6,
           map.is_bricks ? map.row_step_bytes / ceil_div(shape.depth, brick_channels) : map.element_bytes);
  set(registers.first_width, shape.width - 1);
  set(registers.first_width + 1, first_rows - 1);
  set(registers.first_width + 2, first_rows - 1);
  set(registers.zero_point, map.zero_point);
}

void Stream::set_window(const Operation& op) {
  set(pad_top, op.y.pad_before);
  set(pad_left, op.x.pad_before);
  set(pad_bottom, op.y.pad_after);
  set(pad_right, op.x.pad_after);
  set(kernel_height, op.y.span() - 1);
  set(kernel_width, op.x.span() - 1);
  set(kernel_stride, flag(op.x.stride == 2, 0) | flag(op.y.stride == 2, 1) |
                         flag(op.packed.traversal.is_kernel_first, 2) | flag(op.x.dilation == 2, 3) |
                         flag(op.y.dilation == 2, 4) | flag(op.x.stride == 3, 6) | flag(op.y.stride == 3, 9));
}

void Stream::set_filter(const Operation& op, Address constants, std::vector<Span>& reads) {
  set(weight_region, region_code(constants.region));
  set(scale_region, region_code(constants.region));
  for (int core = 0; core < npu_.cores; ++core) {
    for (const auto& [code, bytes] : {std::pair(weight_base, op.packed.weights_bytes.at(core)),
                                      {scale_base, op.packed.scales_bytes.at(core)}}) {
      const int64_t start = constants.offset_bytes + bytes.first;
      set_long(code + core * second_core, start);
      set_long(code + core * second_core + 1, bytes.size());
      reads.push_back({constants.region, {start, start + bytes.size()}});
    }
  }
}

void Stream::set_arithmetic(const Operation& op) {
  constexpr int first_table = 16, index_by_int8 = 3 << 12, natural_rounding = 2 << 14;
  set(ifm_precision, input_precision(op.input) | op.scaled_operand << 8);
  set(ofm_precision, 1 | size_code(op.output.element_bytes) << 1 | flag(op.output.is_bricks, 6) |
                         flag(op.scale.has_value(), 8) | (op.rounds_twice ? 0 : natural_rounding));
  if (op.scale || !op.has_filter()) {
    const Scale scale = op.scale.value_or(Scale{});
    set_long(ofm_scale, scale.factor, scale.shift);
  }
  if (op.is_elementwise()) {
    set_long(first_operand_scale, op.operand_scale.factor, op.operand_scale.shift);
    set_long(second_operand_scale, op.scaled_operand == 0 ? 1 : 0);
  }
  set(sum_format, op.has_wide_sums ? 1 : 0);
  const bool has_table = !op.table_bytes.empty(), is_widened = has_table && op.output.element_bytes == 4;
  const bool is_bytes = op.output.element_bytes == 1 || is_widened;
  set(activation, (has_table ? first_table : 0) | (is_widened ? index_by_int8 : 0));
  set(activation_least, std::max(op.least, is_bytes ? INT8_MIN : INT16_MIN));
  set(activation_most, std::min(op.most, is_bytes ? INT8_MAX : INT16_MAX));
}

void Stream::load_table(const Operation& op, Address constants, Touches& touches) {
  const int64_t start = int64_t{npu_.banks()} * 1024 - table_banks_bytes;
  const Span banks = {Region::shram, {start, start + table_banks_bytes}};
  if (op.table_bytes.empty()) {
    if (npu_.keeps_table()) return;
    touches.writes.push_back(banks);
    table_.reset();
    return;
  }
  touches.reads.push_back(banks);
  const Address table = constants + op.table_bytes.first;
  if (table_ != table) copy(table, {Region::shram, start}, op.table_bytes.size());
  table_ = table;
}

void Stream::transfer(const Operation& op, const Locate& locate) {
  const auto row_at = [&](const Map& map, int64_t row) {
    return locate(map, map.offset_bytes + row * map.row_step_bytes);
  };
  for (int64_t first = 0, end = 1; first < op.shape.height; ++end) {
    const int64_t bytes = (end - first) * op.shape.depth;
    const auto goes_on = [&](const Map& map) { return row_at(map, end) == row_at(map, first) + bytes; };
    if (end < op.shape.height && goes_on(op.input) && goes_on(op.output)) continue;
    copy(row_at(op.input, first), row_at(op.output, first), bytes);
    first = end;
  }
}

void Stream::run(const Operation& op, const Locate& locate) {
  if (op.kind == Kind::transfer) return transfer(op, locate);
  const Address constants = locate({.place = Map::Place::constants}, 0);
  Touches touches;
  load_table(op, constants, touches);

  set_map({0x109, 0x10a, 0x10f, 0x00}, op.input, op.input_shape(), locate, touches.reads);
  set(ifm_depth, op.input_shape().depth - 1);
  set_map({0x118, 0x11a, 0x11f, 0x10}, op.output, op.shape, locate, touches.writes);
  set(ofm_height, op.shape.height - 1);
  set(ofm_width, op.shape.width - 1);
  set(ofm_depth, op.shape.depth - 1);
  if (!op.is_elementwise()) set_window(op);
  if (op.has_filter()) set_filter(op, constants, touches.reads);
  set_arithmetic(op);

  const Blocking blocking = best_blocking(npu_, op);
  invariant(blocking.cycles > 0, "an operation has a block that fits the NPU");
  set(block_height, blocking.block.height - 1);
  set(block_width, blocking.block.width - 1);
  set(block_depth, blocking.block.depth - 1);
  set(ifm_banks_end, blocking.inputs_end);
  set(sum_banks_start, blocking.sums_start);
  if (op.second) {
    const Extent& shape = op.second_shape;
    set_map({0x189, 0x18a, 0x18f, 0x80}, *op.second, shape, locate, touches.reads);
    set(ifm2_precision, input_precision(*op.second));
    set(ifm2_broadcast, flag(shape.height < op.shape.height, 0) | flag(shape.width < op.shape.width, 1) |
                            flag(shape.depth < op.shape.depth, 2) | flag(op.is_reversed, 6));
    set(ifm2_banks_start, blocking.second_input_start);
  }

  wait(wait_dma, copies_, touches);
  const auto mode_from = [&](Kind first) { return static_cast<int>(op.kind) - static_cast<int>(first); };
  if (op.has_filter()) {
    command(op.kind == Kind::conv ? start_conv : start_depthwise);
  } else if (op.is_elementwise()) {
    command(start_elementwise, mode_from(Kind::multiply));
  } else {
    command(start_pool, mode_from(Kind::max_pool));
  }
  operations_.push_back(std::move(touches));
  if (operations_.size() > most_running_operations) operations_.pop_front();
}

std::vector<uint8_t> Stream::payload() && {
  constexpr uint32_t configure = 0x00100001, architecture = 0x10066001, nothing = 5, run_stream = 2;
  if (!copies_.empty()) command(wait_dma, 0);
  command(stop, UINT16_MAX);
  const auto length = static_cast<uint32_t>(words_.size());
  if (words_.size() >= 1 << 22)
    fail(Fault::unsupported, "the NPU's command stream would take 16 MiB or more");
  const auto configuration =
      static_cast<uint32_t>(std::countr_zero(static_cast<unsigned>(npu_.core_macs * npu_.cores)) |
                            npu_.banks() * npu_.cores << 8 | flag(npu_.is_u65, 28));
  words_.insert(words_.begin(), {configure, configuration, architecture, nothing, nothing, nothing,
                                 run_stream | length >> 16 << 8 | length << 16});
  std::vector<uint8_t> bytes = {'C', 'O', 'P', '1'};
  for (const uint32_t word : words_) {
    for (int shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<uint8_t>(word >> shift));
  }
  return bytes;
}

}  // namespace snugc::ethos

// Winograd's F(2x2, 3x3) in integers: 16 products make a tile of four outputs, where the direct form
// takes 36.
//
// Along one axis, with inputs d0 to d3 and weights g0 to g2:
//
//   m0 = (d0 - d2) g0                2 y0 = 2 m0 + m1 + m2
//   m1 = (d1 + d2) (g0 + g1 + g2)    2 y1 = m1 - m2 - 2 m3
//   m2 = (d2 - d1) (g0 - g1 + g2)
//   m3 = (d1 - d3) g2
//
// Along both, each factor fits 16 bits and the sums come out as exactly four times the direct ones. The
// filters are transformed into scratch as the layer runs, so they take no more flash than they came with.
#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "base/integers.h"
#include "base/memo.h"
#include "kernels/dsp/borders.h"
#include "kernels/dsp/dsp.h"
#include "kernels/dsp/rounds.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int positions = 16;
constexpr int taps = 9;
constexpr int least_channels = 8;  // with fewer, the transforms take longer than they save
constexpr int most_channels = 256;
constexpr int sums_bytes = 32;   // of two tiles by four channels, which follow the filters of each position
constexpr int entry_bytes = 12;  // snug_dsp_winograd_tile

enum Label { next = 1, next_position };

using Name = std::string;
using Four = std::array<Name, 4>;

// Hands out the register that has been free the longest, so that neighbouring work can overlap.
class Pool {
 public:
  explicit Pool(int first) {
    for (int number = first; number <= 12; ++number) free_.push_back(fmt::format("r{}", number));
    free_.emplace_back("lr");
  }
  Name take() {
    Name name = free_.at(0);
    free_.pop_front();
    return name;
  }
  void give(const Name& name) { free_.push_back(name); }

 private:
  std::deque<Name> free_;
};

// Reaches any offset, by moving the pointer when it must.
class FarPointer {
 public:
  FarPointer(Routine& routine, const char* name) : routine_(routine), name_(name) {}

  std::string at(int64_t offset) {
    if (offset - moved_ < -255 || offset - moved_ > 4095) move_to(offset);
    return fmt::format("[{}, #{}]", name_, offset - moved_);
  }
  void move_to(int64_t offset) {
    routine_.add_constant(name_, name_, offset - std::exchange(moved_, offset));
  }

 private:
  Routine& routine_;
  const char* name_;
  int64_t moved_ = 0;
};

int64_t filters_position_bytes(int channels) { return 8 * int64_t{channels} + sums_bytes; }

struct Part {
  SourceRef source;
  Work work;
};

Part finished(Routine& r) {
  r.leave();
  return {r.source({"dsp/winograd"}), r.work()};
}

// The two channels of each word that have this parity.
void write_input_pair(Routine& r, int channels, int parity, FarPointer& to) {
  Pool pool(1);
  const auto apply = [&](const char* instruction, const Name& a, const Name& b, const Name& result) {
    r.op("{}16 {}, {}, {}", instruction, result, a, b);
    return result;
  };
  const auto transformed_row = [&](int row) {
    const Name from = pool.take();
    r.op("ldr {}, [sp, #{}]", from, 4 * row);
    r.op("add {0}, {0}, to, lsr #2", from);
    Four d;
    for (int column = 0; column < 4; ++column)
      r.op("ldr {}, [{}, #{}]", d.at(column) = pool.take(), from, column * channels);
    for (const int column : {2, 1, 0, 3})
      r.op("sxtb16 {0}, {0}{1}", d.at(column), parity == 1 ? ", ror #8" : "");
    Four h = {apply("ssub", d[0], d[2], d[0]), apply("sadd", d[1], d[2], from),
              apply("ssub", d[2], d[1], d[2]), apply("ssub", d[1], d[3], d[3])};
    pool.give(d[1]);
    return h;
  };
  const auto store = [&](const Name& value, int row, int column) {
    r.op("str {}, {}", value, to.at(int64_t{channels} * 4 * (4 * row + column) + 8 * int64_t{parity}));
    pool.give(value);
  };
  const Four second = transformed_row(1), third = transformed_row(2);
  for (int x = 0; x < 4; ++x) store(apply("sadd", second.at(x), third.at(x), pool.take()), 1, x);
  for (int x = 0; x < 4; ++x) store(apply("ssub", third.at(x), second.at(x), pool.take()), 2, x);
  to.move_to(0);
  const Four first = transformed_row(0);
  for (int x = 0; x < 4; ++x) store(apply("ssub", first.at(x), third.at(x), first.at(x)), 0, x);
  for (const Name& name : third) pool.give(name);
  const Four last = transformed_row(3);
  for (int x = 0; x < 4; ++x) store(apply("ssub", second.at(x), last.at(x), last.at(x)), 3, x);
  to.move_to(0);
}

Part input_transform(const Prices& prices, int channels) {
  Routine r(prices, fmt::format("snug_dsp_winograd_inputs_{}", channels), "snug_dsp_winograd_inputs",
            "Transforms the 4x4 inputs of a tile, two channels at a time.");
  r.name_register("to", 0);
  r.enter(4, 11);
  r.comment("The output advances four times as fast as the input, so it serves as the counter for each row.");
  r.op("ldm r1, {{r2-r5}}");
  for (int number = 2; number < 6; ++number) r.op("sub r{0}, r{0}, to, lsr #2", number);
  r.add_constant("r6", "to", 4 * int64_t{channels});
  r.push("r2-r6", 5);
  r.loop(next, channels / 4, [&] {
    FarPointer to(r, "to");
    for (const int parity : {0, 1}) write_input_pair(r, channels, parity, to);
    r.op("ldr r1, [sp, #16]");
    r.op("add to, to, #16");
    r.op("cmp to, r1");
    r.op("bne {}b", int{next});
  });
  return finished(r);
}

// For one of the two output channels that share each word.
void write_filter_pair(Routine& r, int channels, int parity, FarPointer& to) {
  using Three = std::array<Name, 3>;
  Pool pool(2);
  const auto loaded_row = [&](int row) {
    Three g;
    for (int x = 0; x < 3; ++x) r.op("ldr {}, [weights, #{}]", g.at(x) = pool.take(), 4 * (3 * row + x));
    for (const Name& name : g) r.op("sxtb16 {0}, {0}{1}", name, parity == 1 ? ", ror #8" : "");
    return g;
  };
  const auto store_row = [&](const Three& g, int row) {
    const Four u = {g[0], pool.take(), pool.take(), g[2]};
    r.op("sadd16 {}, {}, {}", u[2], g[0], g[2]);
    r.op("sadd16 {}, {}, {}", u[1], u[2], g[1]);
    r.op("ssub16 {0}, {0}, {1}", u[2], g[1]);
    for (int x = 0; x < 4; ++x)
      r.op("str {}, {}", u.at(x),
           to.at((4 * row + x) * filters_position_bytes(channels) + 4 * int64_t{parity}));
    pool.give(u[1]);
    pool.give(u[2]);
  };
  const Three top = loaded_row(0), middle = loaded_row(1), bottom = loaded_row(2);
  store_row(top, 0);
  for (int x = 0; x < 3; ++x) r.op("sadd16 {0}, {0}, {1}", top.at(x), bottom.at(x));
  store_row(bottom, 3);
  for (int x = 0; x < 3; ++x) r.op("sadd16 {}, {}, {}", bottom.at(x), top.at(x), middle.at(x));
  for (int x = 0; x < 3; ++x) r.op("ssub16 {0}, {0}, {1}", top.at(x), middle.at(x));
  for (const Name& name : middle) pool.give(name);
  store_row(bottom, 1);
  store_row(top, 2);
}

Part filter_transform(const Prices& prices, int channels) {
  Routine r(prices, fmt::format("snug_dsp_winograd_filters_{}", channels), "snug_dsp_winograd_filters",
            "Transforms the filters of four output channels, two input channels at a time.");
  r.name_registers(0, {"to", "weights"});
  r.enter(4, 11);
  r.add_constant("r2", "to", 8 * int64_t{channels});
  r.push("r2", 1);
  Work once = r.loop(next, 0, [&] {
    FarPointer to(r, "to");
    for (const int parity : {0, 1}) write_filter_pair(r, channels, parity, to);
    to.move_to(8);
    r.op("ldr r2, [sp]");
    r.op("add weights, weights, #{}", 4 * taps);
    r.op("cmp to, r2");
    r.op("bne {}b", int{next});
  });
  once.weight_bytes /= 2;  // the second parity finds them in any cache
  r.count(channels * once);
  return finished(r);
}

Part products(const Prices& prices, int channels) {
  const Rounds rounds = prices.core == timing::Core::m7 ? Rounds{channels / 2, 16, 32} : Rounds{channels / 2};
  Routine r(
      prices, fmt::format("snug_dsp_winograd_products_{}", channels), "snug_dsp_winograd_products",
      "At each of 16 positions, two tiles by four channels. The sums go after that position's filters.");
  r.name_registers(0, {"filters", "inputs", "input_a", "input_b", "word0", "word1"});
  r.name_register("limit", 4);
  r.name_register("end", 5);
  for (int index = 0; index < 8; ++index)
    r.name_register(sum_name(index / 4, index % 4), index == 7 ? thumb::link_register : 6 + index);
  const std::array<Name, 2> inputs = {"input_a", "input_b"}, words = {"word0", "word1"};
  const auto write_step = [&](Place place) {
    load_words(r, "inputs", inputs, place, 2);
    for (int channel = 0; channel < tile_channels; ++channel) {
      if (channel % 2 == 0) load_words(r, "filters", words, place, tile_channels, channel);
      write_multiplies(r, inputs, words.at(channel % 2), channel, place.is_fresh);
    }
  };
  r.enter(4, 11);
  r.add_constant("limit", "inputs", 4 * int64_t{channels});
  r.add_constant("end", "inputs", 4 * int64_t{channels} * positions);
  r.push("limit, end", 2);
  r.loop(next_position, positions, [&] {
    write_rounds(r, rounds, true, write_step, [&] {
      r.op("ldr limit, [sp]");
      r.op("cmp inputs, limit");
    });
    r.op("ldr end, [sp, #4]");
    if (rounds.loops()) {
      r.add_constant("limit", "limit", 4 * int64_t{channels});
      r.op("str limit, [sp]");
    }
    r.op("cmp inputs, end");
    r.op("stm filters!, {{r6-r12, lr}}");
    r.op("bne {}b", int{next_position});
  });
  return finished(r);
}

void write_output_row(Routine& r, int channels, int row, FarPointer& sums) {
  for (int x = 0; x < 4; ++x)
    r.op("ldr m{}, {}", x, sums.at((4 * row + x) * filters_position_bytes(channels)));
  const Name left = row < 2 ? fmt::format("y{}0", row) : "m0",
             right = row < 2 ? fmt::format("y{}1", row) : "m1";
  r.op("add both, m1, m2");
  r.op("sub m1, m1, m2");
  r.op("add {}, both, m0, lsl #1", left);
  r.op("sub {}, m1, m3, lsl #1", right);
  for (int x = 0; x < 2; ++x) {
    if (row == 1) r.op("add y0{0}, y1{0}, y0{0}, lsl #1", x);
    if (row == 2) r.op("add y0{0}, y0{0}, m{0}", x);
    if (row >= 2) r.op("sub y1{0}, y1{0}, m{0}{1}", x, row == 3 ? ", lsl #1" : "");
  }
}

Part output_transform(const Prices& prices, int channels, int outputs, const RescaleForm& form) {
  Routine r(
      prices, fmt::format("snug_dsp_winograd_outputs_{}_to_{}{}", channels, outputs, form.name_suffix()),
      "snug_dsp_winograd_outputs", "From the 4x4 sums of a tile to its 2x2 outputs, for four channels.");
  r.name_registers(
      0, {"sums", "weights", "top", "bottom", "m0", "m1", "m2", "m3", "both", "left", "y00", "y01", "y10"});
  r.name_register("y11", thumb::link_register);
  name_rescale_registers(r, 4);
  r.enter(4, 11);
  r.op("mov left, #{}", tile_channels);
  r.loop(next, tile_channels, [&] {
    FarPointer sums(r, "sums");
    for (int row = 0; row < 4; ++row) write_output_row(r, channels, row, sums);
    sums.move_to(4);
    write_rescale(r, form, Four{"y00", "y01", "y10", "y11"}, 2);
    r.op("add weights, weights, #{}", rescale_bytes);
    for (const auto& [row, pointer] : {std::pair(0, "top"), {1, "bottom"}}) {
      r.op("strb y{}1, [{}, #{}]", row, pointer, outputs);
      r.op("strb y{}0, [{}], #1", row, pointer);
    }
    r.op("subs left, left, #1");
    r.op("bne {}b", int{next});
  });
  Part part = finished(r);
  part.work.weight_bytes = 0;  // the same few for every tile
  return part;
}

// For each four output channels: each step's taps for one pair of them and then the other, and their
// constants.
Constant packed_filters(const ConvLayer& layer, const Rescale& rescale) {
  const int64_t channels = layer.input.channels, depth = taps * channels;
  return piecewise_constant(
      fmt::format("winograd({})", layer.weights.description()),
      ceil_div(layer.output.channels, tile_channels), tile_channels * (depth + rescale_bytes),
      [=, weights = layer.weights, constants = rescale.channels](int64_t tile, std::span<uint8_t> out) {
        for (int64_t index = 0; index < tile_channels && tile * tile_channels + index < std::ssize(constants);
             ++index) {
          const int64_t output = tile * tile_channels + index;
          const std::vector<uint8_t> filter = weights.elements<uint8_t>(output * depth, depth);
          for (int64_t at = 0; at < depth; ++at) {
            const int64_t input = at % channels, step = input / 4 * 2 + input % 2;
            out[4 * ((2 * step + index / 2) * taps + at / channels) + (input & 2) + index % 2] = filter[at];
          }
          std::memcpy(&out[tile_channels * depth + index * rescale_bytes], &constants[output], rescale_bytes);
        }
      });
}

struct Parts {
  Part inputs, filters, products, outputs;
};

Work work_of(const Parts& parts, const Sliding& layer, int64_t most_tiles, int64_t rows) {
  const int64_t across = ceil_div(layer.output.width, 2), tile_rows = ceil_div(rows, 2),
                tiles = tile_rows * across;
  const int64_t groups = ceil_div(layer.output.channels, tile_channels);
  const int64_t edges = std::min<int64_t>(across, ceil_div(layer.window.x.pad, 2) + 1);
  return Work{60} + tile_rows * (Work{90} + edges * Work{120 + 6 * int64_t{layer.input.channels}}) +
         tiles * (Work{45} + parts.inputs.work + groups * (Work{14} + parts.outputs.work)) +
         groups * (ceil_div(tiles, most_tiles) * (Work{20} + parts.filters.work) +
                   ceil_div(tiles, 2) * (Work{10} + parts.products.work));
}

}  // namespace

Kernels winograd_kernels(const Prices& prices, const ConvLayer& layer, const Rescale& rescale) {
  const int channels = layer.input.channels, outputs = layer.output.channels;
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!is_plain(layer.window.y) || !is_plain(layer.window.x) || layer.groups != 1 || channels % 4 != 0 ||
      std::min(channels, outputs) < least_channels || channels > most_channels || outputs > 4095 ||
      std::min(layer.output.height, layer.output.width) < 3)
    return {};
  static Memo<std::tuple<Prices, int, int, std::string>, Parts> all_parts;
  const Parts& parts = all_parts.of({prices, channels, outputs, rescale.form.name_suffix()}, [&] {
    return Parts{input_transform(prices, channels), filter_transform(prices, channels),
                 products(prices, channels), output_transform(prices, channels, outputs, rescale.form)};
  });
  const Constant weights = packed_filters(layer, rescale);
  const int64_t across = ceil_div(layer.output.width, 2),
                all_tiles = across * ceil_div(layer.output.height, 2);
  Kernels kernels;
  for (int64_t wanted = 4, tiles = 0; wanted <= 32 && tiles < all_tiles; wanted *= 2) {
    tiles = round_up(ceil_div(all_tiles, ceil_div(all_tiles, wanted)), 2);
    kernels.push_back(
        {.name = fmt::format("dsp winograd by {}", tiles),
         .function = "snug_dsp_winograd",
         .parameters = {{"window", window_parameter(layer)},
                        {"transform_inputs", parts.inputs.source->name},
                        {"transform_filters", parts.filters.source->name},
                        {"multiply", parts.products.source->name},
                        {"transform_outputs", parts.outputs.source->name},
                        {"input_channels", channels},
                        {"output_channels", outputs},
                        {"zero_point", learned(layer.input_zero_point)},
                        {"most_tiles", tiles}},
         .source = calling(runtime_source("dsp/winograd"), {parts.inputs.source, parts.filters.source,
                                                            parts.products.source, parts.outputs.source}),
         .weights = weights,
         .scratch_bytes = tiles * (2 * positions * int64_t{channels} + entry_bytes) +
                          positions * filters_position_bytes(channels) + round_up(outputs, 4) + 8,
         .work = [&parts, sliding = Sliding(layer),
                  tiles](CallShape call) { return work_of(parts, sliding, tiles, call.rows); },
         .best_rows = 2 * ceil_div(tiles, across)});
  }
  return kernels;
}

}  // namespace snugc::dsp

// The two halves of an integer SVDF, four filters or units at a time.
#include "kernels/helium/built_in.h"
#include "kernels/helium/helium.h"
#include "kernels/int8_recurrent.h"

namespace snugc::helium {
namespace {

constexpr int64_t tile_sums = 4;
constexpr int64_t most_straight_bytes = int64_t{4} * vector_bytes;

enum Label { next_tile = 1, next_depth };

Routine svdf_routine(const Prices& prices, std::string name, std::string_view purpose) {
  Routine r(prices, std::move(name), "snug_svdf_routine", purpose);
  r.name_registers(0, {"input", "output", "weights", "factor", "sum0", "addend", "sum1", "left", "sum2",
                       "bias_weights", "sum3"});
  r.enter(4, 10);
  return r;
}

Kernel push_kernel(const SvdfLayer& layer, const KernelLookup& lookup, const SvdfSize& size,
                   int value_bytes) {
  const int64_t filter_bytes = size.memory * value_bytes, tiles = ceil_div(size.filters, tile_sums);
  const bool is_ragged = size.filters % tile_sums != 0;
  const Narrowing narrowing = svdf_narrowing(layer);
  Routine r =
      svdf_routine(lookup.prices, "snug_svdf_features", "Stores a new value at the end of each history.");
  r.add_constant("output", "output", filter_bytes - value_bytes);
  r.op("mov sum0, #0");
  r.op("vidup.u32 q3, sum0, #1");
  r.set_constant("factor", filter_bytes);
  r.op("vmul.i32 q3, q3, factor");
  r.set_constant("left", size.filters);
  r.loop(next_tile, tiles, [&] {
    write_dots(r, next_depth, "input", size.inputs);
    prepare_narrowing(r, narrowing);
    write_narrowing(r, narrowing, "q0", "q1");
    if (is_ragged) {
      r.op("vctp.32 left");
      r.op("vpst");
    }
    r.op("vstr{}{}.32 q0, [output, q3]", narrowing.is_wide() ? 'h' : 'b', is_ragged ? "t" : "");
    r.add_constant("output", "output", tile_sums * filter_bytes);
    r.op("subs left, left, #{}", tile_sums);
    r.op("bgt {}b", int{next_tile});
  });
  r.leave();
  const Constant source = layer.operation.input(1).constant.value();
  const Constant weights = piecewise_constant(
      fmt::format("pack({})", source.description()), tiles, dot_tile_bytes(size.inputs),
      [=, biases = svdf_feature_biases(layer.operation)](int64_t tile, std::span<uint8_t> out) {
        pack_dot_tile(source, size.inputs, {tile * tile_sums, std::min((tile + 1) * tile_sums, size.filters)},
                      biases, out);
      });
  return svdf_items_kernel("helium svdf", layer, lookup, finished(r, "common/svdf_items"), weights, r.work());
}

// Values are loaded as bytes, which need no alignment.
void write_history_dot(Routine& r, int sum, int64_t unit_bytes, int value_bytes) {
  const auto write_vector = [&](int64_t bytes, bool is_fresh, int first) {
    const char* suffix = bytes < vector_bytes ? "t" : "";
    if (bytes < vector_bytes) r.op("vpstt");
    r.op("vldrb{}.8 q{}, [input], #{}", suffix, first, bytes);
    r.op("vldrb{}.8 q{}, [weights], #{}", suffix, first + 1, bytes);
    r.op("vmladav{}.s{} sum{}, q{}, q{}", is_fresh ? "" : "a", 8 * value_bytes, sum, first, first + 1);
  };
  const int64_t rounds = unit_bytes > most_straight_bytes ? (unit_bytes / vector_bytes - 1) / 2 : 0;
  const int64_t straight_bytes = unit_bytes - rounds * 2 * vector_bytes;
  const int64_t vectors = straight_bytes / vector_bytes;
  for (int index = 0; index < vectors; ++index)
    write_vector(vector_bytes, index == 0, 2 * ((sum + index) % 2));
  write_loop(r, next_depth, rounds, 0, [&] {
    for (const int first : {0, 2}) write_vector(vector_bytes, false, first);
  });
  if (unit_bytes % vector_bytes != 0) write_vector(unit_bytes % vector_bytes, vectors == 0, 2 * (sum % 2));
}

// Its weights are the biases of whole tiles, and then the time weights as they are.
Kernel sum_kernel(const SvdfLayer& layer, const KernelLookup& lookup, const SvdfSize& size, int value_bytes) {
  const int64_t unit_bytes = size.filters / size.units * size.memory * value_bytes;
  const Narrowing narrowing = svdf_narrowing(layer);
  std::vector<int32_t> biases = svdf_time_biases(layer.operation);
  biases.resize(round_up(size.units, tile_sums));
  Routine r = svdf_routine(lookup.prices, "snug_svdf_sums", "Weighs the histories of each unit.");
  const auto write_tile = [&](int64_t units) {
    for (int unit = 0; unit < units; ++unit) write_history_dot(r, unit, unit_bytes, value_bytes);
    r.op("vldrw.32 q1, [bias_weights], #16");
    gather_sums(r);
    r.op("vadd.i32 q0, q0, q1");
    write_narrowing(r, narrowing, "q0", "q1");
  };
  r.op("mov bias_weights, weights");
  r.add_constant("weights", "weights", 4 * std::ssize(biases));
  if (unit_bytes % vector_bytes != 0) enable_lanes(r, 8, unit_bytes % vector_bytes);
  prepare_narrowing(r, narrowing);
  if (const int64_t tiles = size.units / tile_sums; tiles > 0) {
    r.set_constant("left", tiles);
    r.loop(next_tile, tiles, [&] {
      write_tile(tile_sums);
      r.op("vstrb.32 q0, [output], #4");
      r.op("subs left, left, #1");
      r.op("bne {}b", int{next_tile});
    });
  }
  if (const int64_t rest = size.units % tile_sums; rest > 0) {
    write_tile(rest);
    enable_lanes(r, 32, rest);
    r.op("vpst");
    r.op("vstrbt.32 q0, [output]");
  }
  r.leave();
  const Constant weights =
      joined_constant({owned_constant(biases), layer.operation.input(2).constant.value()});
  return svdf_items_kernel("helium svdf sum", layer, lookup, finished(r, "common/svdf_items"), weights,
                           r.work());
}

}  // namespace

Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  if (operation.input().type != DType::int8) return {};
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  const Tensor& history = operation.input(3);
  const int value_bytes = element_bytes(history.type);
  if (layer.phase == Phase::finish) return {sum_kernel(layer, lookup, size, value_bytes)};
  // Halfwords are scattered only to even addresses, and only rows of whole words are aligned.
  if (value_bytes > 1 && history.size_bytes() % word_bytes != 0) return {};
  return {push_kernel(layer, lookup, size, value_bytes)};
}

}  // namespace snugc::helium

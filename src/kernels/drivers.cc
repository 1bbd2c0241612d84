#include "kernels/drivers.h"

#include <bit>
#include <cmath>

#include "base/integers.h"
#include "kernels/runtime.h"
#include "kernels/scan.h"

namespace snugc {
namespace {

constexpr int most_pool_rows = 32;           // SNUG_MOST_POOL_ROWS
constexpr int64_t most_summed_values = 256;  // SNUG_MOST_FOLDED_PIXELS

Kernel driven(const std::string& driver, const InnerLoop& loop, Fields fields,
              std::function<Work(CallShape)> work) {
  fields.insert(fields.begin(), {"loop", loop.function});
  return {.name = loop.name,
          .function = "snug_" + driver,
          .parameters = std::move(fields),
          .source = calling(runtime_source("common/" + driver), {loop.source}),
          .weights = loop.weights,
          .work = std::move(work)};
}

}  // namespace

Work LoopCost::of_call(int64_t elements, int64_t taps, int64_t window_rows) const {
  const int64_t groups = per_single > 0 ? elements / group_elements : ceil_div(elements, group_elements);
  return {.cycles = per_call + groups * (per_group + taps * per_tap + window_rows * per_window_row) +
                    elements % group_elements * per_single};
}

Kernel pairs_kernel(const BinaryLayer& layer, const InnerLoop& loop) {
  Fields fields = {{"row_bytes", layer.row_bytes}};
  if (layer.vector_bytes > 0)
    fields.insert(fields.end(), {{"vector_bytes", layer.vector_bytes}, {"vector_rows", layer.vector_rows}});
  Kernel kernel = driven("pairs", loop, std::move(fields), [layer, cost = loop.cost](CallShape call) {
    return Work{15} + over_adjacent_rows(call, [&](int64_t rows) {
             const int64_t bytes = rows * layer.row_bytes;
             const int64_t run_bytes = layer.vector_bytes > 0 ? layer.vector_bytes : bytes;
             return Work{70} + bytes / run_bytes * (Work{12} + cost.of_call(run_bytes));
           });
  });
  kernel.in_place = true;
  return kernel;
}

Kernel map_kernel(int64_t row_elements, const InnerLoop& loop) {
  return driven("map", loop, {{"row_elements", row_elements}},
                [row_elements, cost = loop.cost](CallShape call) {
                  return Work{12} + over_adjacent_rows(call, [&](int64_t rows) {
                           return Work{32} + cost.of_call(rows * row_elements);
                         });
                });
}

Kernel dots_kernel(const PartialDenseLayer& layer, const InnerLoop& loop) {
  Kernel kernel =
      driven("dots", loop, {{"rows", layer.rows}, {"row_depth", layer.row_depth}, {"outputs", layer.outputs}},
             [outputs = layer.outputs, depth = layer.row_depth, cost = loop.cost](CallShape call) {
               return Work{20} + over_adjacent_rows(call, [&](int64_t rows) {
                        return Work{60} + outputs * cost.of_call(rows * depth);
                      });
             });
  kernel.weights = layer.weights;
  return kernel;
}

Kernel fold_kernel(const PixelFold& fold, const InnerLoop& loop) {
  const Fields fields = {{"fold", fold.rows},
                         {"row_pixels", fold.row_pixels},
                         {"channels", fold.channels},
                         {"pixel_bytes", fold.channels * fold.value_bytes},
                         {"initial", fold.takes_maximum ? -(1 << (8 * fold.value_bytes - 1)) : 0}};
  return driven("fold", loop, fields, [fold, cost = loop.cost](CallShape call) {
    return Work{20 + 3 * fold.channels * call.rows / fold.rows} + over_adjacent_rows(call, [&](int64_t rows) {
             const int64_t pixels = rows * fold.row_pixels;
             return Work{45} + cost.of_call(fold.channels, pixels) +
                    (pixels - 1) / most_summed_values * cost.of_call(fold.channels);
           });
  });
}

Kernel fold_kernel(const FoldLayer& layer, const InnerLoop& loop) {
  return fold_kernel(PixelFold{layer.fold, layer.height, layer.width, 1, layer.takes_maximum()}, loop);
}

bool suits_pool_driver(const PoolLayer& layer) {
  return layer.window.x.dilation == 1 && layer.window.y.size <= most_pool_rows;
}

bool suits_pooling(const PoolLayer& layer) {
  const auto& [y, x] = layer.window;
  return layer.is_quantized_int8 && suits_pool_driver(layer) &&
         (layer.takes_maximum() || int64_t{y.size} * x.size <= most_summed_values);
}

Kernel pooling_kernel(const PoolLayer& layer, const InnerLoop& loop) {
  const Fields fields = {{"scan", scan_parameter(layer)},
                         {"min", learned(layer.clamp.min & 255)},
                         {"max", learned(layer.clamp.max & 255)}};
  return driven("pools", loop, fields,
                [scan = Scan(layer), channels = layer.input.channels, cost = loop.cost](CallShape call) {
                  double instructions = 25 + scan.strip_instructions(call), cycles = 0;
                  for (const Stretches& kind : scan.stretches(call)) {
                    const Work pixel = cost.of_call(channels, int64_t{kind.rows} * kind.columns, kind.rows);
                    instructions += kind.count * 50;
                    cycles += kind.count * static_cast<double>(kind.pixels * pixel.cycles);
                  }
                  return Work{std::llround(instructions), std::llround(cycles)};
                });
}

Constant tap_table(const ResizeLayer& layer) {
  std::vector<int32_t> words;
  for (const std::vector<ResizeTap>* taps : {&layer.rows, &layer.columns}) {
    for (const ResizeTap& tap : *taps) {
      words.push_back(tap.low);
      if (layer.kind == Resize::Kind::nearest) continue;
      words.push_back(tap.high);
      words.push_back(layer.type == DType::float32 ? std::bit_cast<int32_t>(tap.share)
                                                   : static_cast<int32_t>(tap.share * resize_shares));
    }
  }
  return layer.kind == Resize::Kind::nearest ? owned_constant(words) : owned_words(words);
}

bool blends_int8(const ResizeLayer& layer) {
  return layer.kind == Resize::Kind::bilinear && layer.type == DType::int8;
}

Kernel bilinear_kernel(const ResizeLayer& layer, const InnerLoop& loop, Work per_pixel) {
  const ImageSize& out = layer.output;
  const Work pixel = per_pixel + loop.cost.of_call(out.channels) - loop.cost.of_call(0);
  Kernel kernel = driven("bilinear", loop,
                         {{"in_height", layer.input.height},
                          {"out_height", out.height},
                          {"out_width", out.width},
                          {"channels", out.channels}},
                         [row = Work{60} + loop.cost.of_call(0) + out.width * pixel](CallShape call) {
                           return Work{15} + call.rows * row;
                         });
  kernel.weights = tap_table(layer);
  return kernel;
}

bool flips_signs(const LookupLayer& layer) {
  int byte = 0;
  for (const uint8_t result : layer.table.elements<uint8_t>()) {
    if (result != (byte++ ^ 128)) return false;
  }
  return true;
}

}  // namespace snugc

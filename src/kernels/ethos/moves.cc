// Layers that only move bytes. A pool of one tap is the NPU's copy.
#include <numeric>

#include "kernels/ethos/parts.h"

namespace snugc::ethos {
namespace {

constexpr int64_t most_operations = 64;
constexpr int64_t least_fill_bytes = 256;

Operation copy_of(Extent shape, Map input, Map output) {
  // One long pixel would leave half of the array idle.
  if (shape.width == 1 && shape.depth % brick_channels == 0) {
    shape = {shape.height, shape.depth / brick_channels, brick_channels};
    input.pixel_step_bytes = output.pixel_step_bytes = brick_channels;
  }
  return {Operation::Kind::average_pool, shape, input, output};
}

Answer answer_of(std::string name, int64_t row_bytes, Job job) {
  if (row_bytes > most_extent)
    return refusal(fmt::format("its rows have more than {} bytes", with_commas(most_extent)));
  return {std::move(name), std::move(job)};
}

// The input row that an output row shows, or -1.
int64_t source_row(const PadLayer& layer, int64_t row) {
  int64_t source = 0, step = 1;
  for (const PaddedAxis& axis : layer.row_axes) {
    const int64_t index = row % axis.output - axis.before;
    if (index < 0 || index >= axis.input) return -1;
    source += index * step;
    step *= axis.input;
    row /= axis.output;
  }
  return source;
}

}  // namespace

Answer answer_for(const StridedLayer& layer) {
  for (const Loops& loops : {layer.rows, layer.runs, Loops{layer.run}}) {
    if (std::ranges::any_of(loops, [](const Loop& loop) { return loop.strides[0] < 0; }))
      return refusal("it reverses an axis");
  }
  const auto stretches = [loops = layer.rows](Range rows) {
    return stretches_of(
        rows, [&](int64_t row) { return position_of(loops, 0, row); }, [](int64_t step) { return step > 0; });
  };
  // An operation's rows are the task's, or else those of one more loop within a row, whichever takes fewer.
  Loops outer = layer.runs;
  const Loop inner = take_innermost(outer, 2);
  const int64_t all_rows = iterations(layer.rows),
                across = std::ssize(stretches({0, all_rows})) * iterations(layer.runs);
  const bool is_within = all_rows * iterations(outer) < across;
  if (std::min(across, all_rows * iterations(outer)) > most_operations)
    return refusal("it reorders too many axes");
  if (!is_within) outer = layer.runs;

  const auto operations = [=](Range rows) {
    std::vector<Operation> all;
    const auto add = [&](int64_t row, int64_t height, int64_t input_step_bytes, int64_t output_step_bytes) {
      for (int64_t turn = 0; turn < iterations(outer); ++turn) {
        all.push_back(copy_of(
            {height, layer.run.extent, layer.unit_bytes},
            input_map(0, layer.start_bytes + position_of(layer.rows, 0, row) + position_of(outer, 0, turn),
                      input_step_bytes, layer.run.strides[0]),
            output_map(row * layer.row_bytes + position_of(outer, 1, turn), output_step_bytes,
                       layer.run.strides[1])));
      }
    };
    if (is_within) {
      for (int64_t row = rows.first; row < rows.end; ++row)
        add(row, inner.extent, inner.strides[0], inner.strides[1]);
    } else {
      for (const Stretch& stretch : stretches(rows))
        add(stretch.rows.first, stretch.rows.size(), stretch.step > 0 ? stretch.step : layer.row_bytes,
            layer.row_bytes);
    }
    return all;
  };
  return {"copy", {operations}};
}

Answer answer_for(const ConcatRowsLayer& layer) {
  const auto operations = [layer](Range rows) {
    std::vector<Operation> all;
    const int64_t bytes = layer.row_bytes;
    for (int64_t turn = rows.first / layer.period; turn * layer.period < rows.end; ++turn) {
      int64_t start = turn * layer.period;
      for (int input = 0; input < std::ssize(layer.shares); start += layer.shares[input++]) {
        const Range some = intersection(rows, {start, start + layer.shares[input]});
        if (some.empty()) continue;
        all.push_back(
            copy_of({some.size(), 1, bytes},
                    input_map(input, (turn * layer.shares[input] + some.first - start) * bytes, bytes, bytes),
                    output_map(some.first * bytes, bytes, bytes)));
      }
    }
    return all;
  };
  return answer_of("concat", layer.row_bytes, {operations});
}

Answer answer_for(const ConcatRunsLayer& layer) {
  const auto operations = [layer](Range rows) {
    std::vector<Operation> all;
    int64_t offset_bytes = rows.first * layer.row_bytes;
    for (int input = 0; input < std::ssize(layer.pieces_bytes); offset_bytes += layer.pieces_bytes[input++]) {
      const int64_t piece_bytes = layer.pieces_bytes[input], row_bytes = layer.runs * piece_bytes;
      all.push_back(copy_of({rows.size(), layer.runs, piece_bytes},
                            input_map(input, rows.first * row_bytes, row_bytes, piece_bytes),
                            output_map(offset_bytes, layer.row_bytes, layer.row_bytes / layer.runs)));
    }
    return all;
  };
  return {"concat", {operations}};
}

// The border is copied from a constant.
Answer answer_for(const PadLayer& layer) {
  Loops outer = layer.runs;
  const Loop run = take_innermost(outer, 1);
  if (!outer.empty()) return refusal("it pads too many axes");
  const int64_t fill_bytes = std::max(layer.row_bytes, least_fill_bytes);
  const auto operations = [=](Range rows) {
    std::vector<Operation> all;
    const auto fill = [&](Range some, int64_t offset_bytes, int64_t count, int64_t bytes) {
      for (int64_t row = some.first; row < some.end && count * bytes > 0;
           row += fill_bytes / (count * bytes)) {
        all.push_back(
            copy_of({std::min(fill_bytes / (count * bytes), some.end - row), count, bytes},
                    {Map::Place::constants, 0, 0, count * bytes, bytes},
                    output_map(row * layer.row_bytes + offset_bytes, layer.row_bytes, run.strides[0])));
      }
    };
    // Rows of the border all count as far from any that shows the input.
    const auto position = [&](int64_t row) {
      const int64_t source = source_row(layer, row);
      return source >= 0 ? source : row - (int64_t{1} << 40);
    };
    const int64_t end_bytes = layer.start_bytes + (run.extent - 1) * run.strides[0] + layer.run_bytes;
    const int64_t input_row_bytes = run.extent * layer.run_bytes;
    for (const Stretch& stretch : stretches_of(rows, position, [](int64_t step) { return step == 1; })) {
      if (stretch.position < 0) {
        fill(stretch.rows, 0, 1, layer.row_bytes);
        continue;
      }
      fill(stretch.rows, 0, 1, layer.start_bytes);
      fill(stretch.rows, layer.start_bytes + layer.run_bytes, run.extent - 1,
           run.strides[0] - layer.run_bytes);
      fill(stretch.rows, end_bytes, 1, layer.row_bytes - end_bytes);
      all.push_back(
          copy_of({stretch.rows.size(), run.extent, layer.run_bytes},
                  input_map(0, stretch.position * input_row_bytes, input_row_bytes, layer.run_bytes),
                  output_map(stretch.rows.first * layer.row_bytes + layer.start_bytes, layer.row_bytes,
                             run.strides[0])));
    }
    return all;
  };
  return answer_of(
      "pad", layer.row_bytes,
      {.operations = operations, .constants = filled_constant(fill_bytes, layer.fill).all_bytes()});
}

}  // namespace snugc::ethos

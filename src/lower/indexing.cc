// Operators that move elements to or from places that no set of strides describes.
#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "kernels/portable/portable.h"
#include "kernels/typed/loops.h"
#include "lower/rows.h"
#include "lower/typed.h"

namespace snugc {
namespace {

constexpr int64_t part_cycles = 55;

int64_t move_cycles(int64_t parts, int64_t part_bytes) { return parts * (part_cycles + part_bytes * 2 / 3); }

// Tuples of indices into axes [first_axis, end_axis) of the first input. A slab is all from the first of
// those.
struct Parts {
  int64_t slabs;
  int64_t slab_elements;
  int64_t part_bytes;
  int64_t tuples;
  std::string initializer;  // of a snug_parts
};

Parts parts_of(const Builder& builder, int first_axis, int end_axis) {
  const Shape& shape = builder.input().shape;
  const int rank = static_cast<int>(shape.size()), depth = end_axis - first_axis;
  const int64_t part_bytes = extent_of(shape, end_axis, rank) * element_bytes(builder.input().type);
  const Shape extents(shape.begin() + first_axis, shape.begin() + end_axis);
  return {extent_of(shape, 0, first_axis), extent_of(shape, first_axis, rank), part_bytes,
          element_count(builder.input(1).shape) / depth,
          braced({{"index_bytes", element_bytes(builder.input(1).type)},
                  {"counts_from_end", counts_from_end(builder.node.op)},
                  {"depth", depth},
                  {"extents", fmt::format("{{{}}}", join(extents, ", "))},
                  {"part_bytes", part_bytes}})};
}

Parts leading_parts(const Builder& builder) {
  return parts_of(builder, 0, static_cast<int>(builder.input(1).shape.back()));
}

// Several slabs stream through. A single one, such as a table of embeddings, stays while the indices advance.
void write_picks(Builder& builder, const Parts& parts, int64_t batches) {
  const bool streams = parts.slabs > 1;
  const int64_t rows = streams ? builder.flexible_rows(0, parts.slab_elements)
                               : std::gcd(natural_rows(builder.output().shape), parts.tuples);
  const int64_t row_slabs = streams ? parts.slabs / rows : 1;
  const int64_t count = parts.tuples / (streams ? batches : rows);
  const Fields fields = {{"parts", parts.initializer},
                         {"row_slabs", row_slabs},
                         {"slab_bytes", streams ? builder.input().size_bytes() / parts.slabs : 0},
                         {"count", count},
                         {"sharing_slabs", parts.slabs / batches},
                         {"row_step", streams}};
  builder.write(rows,
                {streams ? builder.read_same_rows(0, rows) : builder.read_whole(0), builder.read_whole(1)},
                {typed_file_kernel("pick", fields, move_cycles(row_slabs * count, parts.part_bytes))});
}

// The first input streams through, and each call looks at every one of the parts that replace some of it.
void write_patched(Builder& builder, const std::string& name, const Fields& fields, int64_t parts) {
  const int64_t rows = builder.flexible_rows(), size_bytes = builder.output().size_bytes();
  Kernel kernel = typed_file_kernel(name, fields, move_cycles(1, size_bytes / rows));
  kernel.cycles = [copies = kernel.cycles, parts](CallShape call) {
    return copies(call) + parts * part_cycles;
  };
  kernel.in_place =
      builder.input(1).size_bytes() != size_bytes && builder.input(2).size_bytes() != size_bytes;
  builder.write(rows, {builder.read_same_rows(0, rows), builder.read_whole(1), builder.read_whole(2)},
                {kernel});
}

}  // namespace

void lower_op(Builder& builder, const Gather& op) {
  write_picks(builder, parts_of(builder, op.axis, op.axis + 1),
              extent_of(builder.input().shape, 0, op.batch_axes));
}

void lower_op(Builder& builder, const GatherNd& /*op*/) { write_picks(builder, leading_parts(builder), 1); }

void lower_op(Builder& builder, const ScatterNd& /*op*/) {
  const Parts parts = leading_parts(builder);
  write_patched(builder, "scatter", {{"parts", parts.initializer}, {"count", parts.tuples}}, parts.tuples);
}

void lower_op(Builder& builder, const UpdateSlice& /*op*/) {
  const Shape &shape = builder.output().shape, &block = builder.input(1).shape;
  const int64_t element = element_bytes(builder.output().type);
  const std::vector<int64_t> strides = strides_of(shape, element);
  std::vector<std::string> axes;
  Loops runs;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    axes.push_back(braced({{"most", shape[axis] - block[axis]}, {"stride_bytes", strides[axis]}}));
    runs.push_back({block[axis], {strides[axis]}});
  }
  runs = merged(runs);
  const bool adjacent = !runs.empty() && runs.back().strides[0] == element;
  const int64_t run_bytes = element * (adjacent ? take_innermost(runs, 1).extent : 1);
  write_patched(builder, "update_slice",
                {{"index_bytes", element_bytes(builder.input(2).type)},
                 {"rank", shape.size()},
                 {"axes", fmt::format("{{{}}}", join(axes, ", "))},
                 {"runs", iterations(runs)},
                 {"run_bytes", run_bytes},
                 {"to", walk_initializer(runs, 0)}},
                iterations(runs));
}

void lower_border(Builder& builder, const Pad& op) {
  const Shape &input = builder.input().shape, &output = builder.output().shape;
  const int rank = static_cast<int>(output.size()), row_axes = natural_row_axes(output);
  // The axes after the last padded one make a unit.
  int end_axis = rank;
  while (end_axis > row_axes && input[end_axis - 1] == output[end_axis - 1]) --end_axis;
  const int64_t unit_bytes = extent_of(output, end_axis, rank) * element_bytes(builder.input().type);
  const auto axis_text = [](int64_t in, int64_t out, int64_t before) {
    return braced({{"in", in}, {"out", out}, {"before", before}});
  };
  std::vector<std::string> axes;
  if (end_axis == row_axes) axes.push_back(axis_text(1, 1, 0));
  for (int axis = end_axis - 1; axis >= 0; --axis)
    axes.push_back(axis_text(input[axis], output[axis], op.before[axis]));

  const int64_t rows = extent_of(output, 0, row_axes), runs = extent_of(output, row_axes, end_axis - 1);
  const char* mode = std::array{"REFLECT", "SYMMETRIC", "EDGE", "WRAP"}.at(static_cast<int>(op.mode) - 1);
  const Fields fields = {{"mode", fmt::format("SNUG_BORDER_{}", mode)},
                         {"depth", axes.size()},
                         {"depth_in_row", std::ssize(axes) - row_axes},
                         {"axes", fmt::format("{{{}}}", join(axes, ", "))},
                         {"runs", runs},
                         {"unit_bytes", unit_bytes}};
  const Reach reach = [=, mode = op.mode, before = op.before](Range own) {
    Range read;
    for (int64_t row = own.first; row < own.end; ++row) {
      int64_t source = 0;
      for (int axis = 0; axis < row_axes; ++axis) {
        const int64_t index = row / extent_of(output, axis + 1, row_axes) % output[axis];
        source = source * input[axis] + border_source(mode, index - before[axis], input[axis]);
      }
      read = hull(read, {source, source + 1});
    }
    return read;
  };
  const int64_t copies = runs * (end_axis == row_axes ? 1 : output[end_axis - 1] - input[end_axis - 1] + 1);
  builder.write(rows, {builder.read(0, extent_of(input, 0, row_axes), reach)},
                {portable_kernel("border", fields,
                                 move_cycles(copies, builder.output().size_bytes() / rows / copies))});
}

}  // namespace snugc

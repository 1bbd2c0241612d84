// Operators that move elements to or from places that no set of strides describes.
#include <algorithm>
#include <numeric>

#include "lower/builder.h"
#include "lower/movement.h"
#include "lower/rows.h"

namespace snugc {
namespace {

// Tuples of indices into axes [first_axis, end_axis) of the first input. A slab is all from the first of
// those.
struct Tuples {
  int64_t slabs;
  int64_t slab_elements;
  int64_t count;
  Parts parts;
};

Tuples tuples_of(const Builder& builder, int first_axis, int end_axis) {
  const Shape& shape = builder.input().shape;
  const int rank = static_cast<int>(shape.size()), depth = end_axis - first_axis;
  const int64_t part_bytes = extent_of(shape, end_axis, rank) * element_bytes(builder.input().type);
  const Shape extents(shape.begin() + first_axis, shape.begin() + end_axis);
  return {extent_of(shape, 0, first_axis),
          extent_of(shape, first_axis, rank),
          element_count(builder.input(1).shape) / depth,
          {element_bytes(builder.input(1).type), counts_from_end(builder.node.op), extents, part_bytes}};
}

Tuples leading_tuples(const Builder& builder) {
  return tuples_of(builder, 0, static_cast<int>(builder.input(1).shape.back()));
}

// Several slabs stream through. A single one, such as a table of embeddings, stays while the indices advance.
void write_picks(Builder& builder, const Tuples& tuples, int64_t batches) {
  const bool streams = tuples.slabs > 1;
  const int64_t rows = streams ? builder.flexible_rows(0, tuples.slab_elements)
                               : std::gcd(natural_rows(builder.output().shape), tuples.count);
  const PickLayer layer{.parts = tuples.parts,
                        .row_slabs = streams ? tuples.slabs / rows : 1,
                        .slab_bytes = streams ? builder.input().size_bytes() / tuples.slabs : 0,
                        .count = tuples.count / (streams ? batches : rows),
                        .sharing_slabs = tuples.slabs / batches,
                        .streams = streams};
  builder.write(rows,
                {streams ? builder.read_same_rows(0, rows) : builder.read_whole(0), builder.read_whole(1)},
                builder.kernels_for(layer));
}

template <typename Patching>
void write_patched(Builder& builder, Patching layer) {
  const int64_t rows = builder.flexible_rows(), size_bytes = builder.output().size_bytes();
  layer.row_bytes = size_bytes / rows;
  const bool in_place =
      builder.input(1).size_bytes() != size_bytes && builder.input(2).size_bytes() != size_bytes;
  builder.write(rows, {builder.read_same_rows(0, rows), builder.read_whole(1), builder.read_whole(2)},
                in_place_only_if(in_place, builder.kernels_for(layer)));
}

}  // namespace

void lower_op(Builder& builder, const Gather& op) {
  write_picks(builder, tuples_of(builder, op.axis, op.axis + 1),
              extent_of(builder.input().shape, 0, op.batch_axes));
}

void lower_op(Builder& builder, const GatherNd& /*op*/) { write_picks(builder, leading_tuples(builder), 1); }

void lower_op(Builder& builder, const ScatterNd& /*op*/) {
  const Tuples tuples = leading_tuples(builder);
  write_patched(builder, ScatterLayer{tuples.parts, tuples.count});
}

void lower_op(Builder& builder, const UpdateSlice& /*op*/) {
  const Shape &shape = builder.output().shape, &block = builder.input(1).shape;
  const int64_t element = element_bytes(builder.output().type);
  UpdateSliceLayer layer{.index_bytes = element_bytes(builder.input(2).type),
                         .strides_bytes = strides_of(shape, element)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    layer.most_indices.push_back(shape[axis] - block[axis]);
    layer.runs.push_back({block[axis], {layer.strides_bytes[axis]}});
  }
  layer.runs = merged(layer.runs);
  const bool adjacent = !layer.runs.empty() && layer.runs.back().strides[0] == element;
  layer.run_bytes = element * (adjacent ? take_innermost(layer.runs, 1).extent : 1);
  write_patched(builder, std::move(layer));
}

void lower_border(Builder& builder, const Pad& op) {
  const Shape &input = builder.input().shape, &output = builder.output().shape;
  const int rank = static_cast<int>(output.size()), row_axes = natural_row_axes(output);
  // The axes after the last padded one make a unit.
  int end_axis = rank;
  while (end_axis > row_axes && input[end_axis - 1] == output[end_axis - 1]) --end_axis;
  const int64_t rows = extent_of(output, 0, row_axes);
  BorderLayer layer{.mode = op.mode,
                    .row_axes = row_axes,
                    .runs = extent_of(output, row_axes, end_axis - 1),
                    .unit_bytes = extent_of(output, end_axis, rank) * element_bytes(builder.input().type),
                    .row_bytes = builder.output().size_bytes() / rows};
  if (end_axis == row_axes) layer.axes.emplace_back();
  for (int axis = end_axis - 1; axis >= 0; --axis)
    layer.axes.push_back({input[axis], output[axis], op.before[axis]});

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
  builder.write(rows, {builder.read(0, extent_of(input, 0, row_axes), reach)}, builder.kernels_for(layer));
}

}  // namespace snugc

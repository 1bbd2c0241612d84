// Layers that move elements without changing them. The strides of their loops count bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "kernels/walk.h"

namespace snugc {

// Output row r is `row_bytes` bytes of input row r + `skipped_rows`, after its first `skipped_bytes`.
struct CopyLayer {
  int64_t row_bytes = 0;
  int64_t skipped_rows = 0;
  int64_t skipped_bytes = 0;
};

// A transpose or a slice, in units that stay whole. The loops have the input's stride and the output's.
struct StridedLayer {
  int64_t start_bytes = 0;
  Loops rows;
  Loops runs;  // within a row
  Loop run;
  int64_t unit_bytes = 0;
  int64_t row_bytes = 0;
  // All rows go into the one row of the output, each starting `row_bytes` after the last.
  bool folds = false;
};

// Of each `period` rows, each input gives its share.
struct ConcatRowsLayer {
  int64_t period = 1;
  std::vector<int32_t> shares;
  int64_t row_bytes = 0;
};

// Each input gives a piece to each of the runs of a row.
struct ConcatRunsLayer {
  int64_t runs = 1;
  std::vector<int64_t> pieces_bytes;
  int64_t row_bytes = 0;
};

// One row: the first input without its first `fresh_bytes`, and then as many of the second's.
struct SlideLayer {
  int64_t kept_bytes = 0;
  int64_t fresh_bytes = 0;
  int64_t skipped_bytes = 0;  // of the second input
};

struct PaddedAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t before = 0;
};

// With a constant.
struct PadLayer {
  std::vector<PaddedAxis> row_axes;  // innermost first
  int64_t start_bytes = 0;
  Loops runs;  // where the runs of an input row go
  int64_t run_bytes = 0;
  int64_t row_bytes = 0;
  std::vector<uint8_t> fill;  // one element
};

// With the input's own elements.
struct BorderLayer {
  Pad::Mode mode = Pad::Mode::edge;
  std::vector<PaddedAxis> axes;  // innermost first
  int row_axes = 0;              // the last of those
  int64_t runs = 1;              // along the first, in a row
  int64_t unit_bytes = 0;
  int64_t row_bytes = 0;
};

// How tuples of indices name parts of a tensor.
struct Parts {
  int index_bytes = 0;
  bool counts_from_end = false;
  Shape extents;  // of the axes that a tuple indexes
  int64_t part_bytes = 0;
};

// See snug_pick_params.
struct PickLayer {
  Parts parts;
  int64_t row_slabs = 1;
  int64_t slab_bytes = 0;
  int64_t count = 1;
  int64_t sharing_slabs = 1;
  bool streams = false;
};

// In these two the first input streams through, and each call looks at all that replaces some of it.
struct ScatterLayer {
  Parts parts;
  int64_t count = 1;
  int64_t row_bytes = 0;
};

struct UpdateSliceLayer {
  int index_bytes = 0;
  Shape most_indices;
  std::vector<int64_t> strides_bytes;
  Loops runs;  // of the block
  int64_t run_bytes = 0;
  int64_t row_bytes = 0;
};

}  // namespace snugc

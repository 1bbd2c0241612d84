// Problems for the allocator's tests, and plain statements of what it must compute.
#pragma once

#include <cstdint>
#include <vector>

#include "alloc/alloc.h"

namespace snugc::alloc {

Group buffer(int64_t first_time, int64_t end_time, int64_t size_bytes, int64_t alignment_bytes = 1);

// Call inside a RapidCheck property. Has rigid groups, empty pieces, mixed alignments and fixed offsets.
std::vector<Group> pick_groups(int most_groups);

// The rows and scratch of a chain of 3x3 convolutions, from a contiguous input to a contiguous output.
std::vector<Group> row_cascade(int64_t rows);

// Cuts a square into buffers, so the least height is the side, with no byte to spare.
std::vector<Group> cut_square(int64_t side, int64_t most_bytes);

// Compares every pair of pieces.
bool collide(const Group& a, int64_t a_offset, const Group& b, int64_t b_offset);

}  // namespace snugc::alloc

// What the pictures of a plan share.
#pragma once

#include <cstdint>
#include <vector>

#include "emit/emit.h"

namespace snugc {

// The imported operators that a task computes, in order.
std::vector<int> operators_of(const Module& module, const Task& task);

// Adjacent bytes of a buffer. A buffer is one piece, or one for each plane of its value.
struct BufferPiece {
  const Buffer* buffer = nullptr;
  MemoryId memory{};
  int64_t offset_bytes = 0;
  int64_t bytes = 0;
};

// Read off the tables that the generated code reads, so that the picture is of what runs.
std::vector<BufferPiece> buffer_pieces(const Module& module);

}  // namespace snugc

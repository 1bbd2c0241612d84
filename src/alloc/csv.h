// The CSV format of MiniMalloc. docs/allocator.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "alloc/alloc.h"
#include "base/integers.h"

namespace snugc::alloc {

// A time during which a buffer holds only some of its own bytes, or none.
struct Gap {
  Range time;
  std::optional<Range> window_bytes;
};

struct Buffer {
  int64_t line = 0;
  std::string id;
  Range life;
  int64_t size_bytes = 0;
  int64_t alignment_bytes = 1;
  std::vector<Gap> gaps;  // in order, apart, and within the life
  std::optional<int64_t> hint;
  std::optional<int64_t> fixed_offset_bytes;
};

// Fails with Fault::invalid, naming the line and the cause.
std::vector<Buffer> read_csv(std::string_view text);

std::string write_csv(const std::vector<Buffer>& buffers, const std::vector<int64_t>& offsets_bytes);

std::vector<Group> to_groups(const std::vector<Buffer>& buffers);

// As low as it can, or just within the capacity. Throws Fault::does_not_fit if it finds no such placement.
Solution place(const std::vector<Buffer>& buffers, std::optional<int64_t> capacity_bytes, Options options);

// "1,024 bytes (proved optimal)"
std::string height_text(const Solution& solution);

}  // namespace snugc::alloc

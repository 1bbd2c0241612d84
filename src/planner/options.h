#pragma once

#include <cstdint>
#include <optional>

#include "program/memories.h"

namespace snugc {

struct PlanOptions {
  enum class Goal { size, speed };
  Goal goal = Goal::size;
  std::optional<int64_t> budget_bytes;  // for the nearest memory; it takes the place of the goal
  Hierarchy hierarchy;

  // However little the least RAM is, the goal of size may take so much for speed, and so much for shorter
  // tables.
  int64_t ample_bytes = 0;
  int64_t ample_for_tables_bytes = 0;
  // What a byte of tables is worth. If it is set, flash is short.
  double flash_byte_cycles = 0;

  bool preserve_inputs = false;
  bool external_io = false;  // inputs and outputs stay in the caller's buffers

  // Each buffer has a storage to itself for as long as it lives, as TVM's graph executor wants. It needs
  // external I/O, and no cascades.
  bool whole_storages = false;

  // The planner's freedoms. Without cascades it has none of the others.
  bool cascades = true;
  bool in_place = true;
  bool reorder = true;
  bool periods = true;
  // What an NPU touches at once may lie in any two runs of rows, and not only as Vela would lay them.
  bool free_tiles = true;

  // For tests, in place of the search: every band of one height, or every choice at random.
  std::optional<int64_t> band_rows;
  std::optional<uint64_t> random_seed;
};

}  // namespace snugc

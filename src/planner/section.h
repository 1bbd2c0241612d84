// A stretch of a program that is planned by itself. Most programs are one section. A long one is
// divided where few bytes are alive, which keeps the time to plan it linear in its length.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/homes.h"
#include "program/program.h"

namespace snugc {

// A task, with its inputs as slots of the section.
struct Maker {
  TaskId task{};
  std::vector<int> inputs;
  std::vector<int> demand_order;  // indices of `inputs`; the one with the longest way to come is first
  // For each input, what each single row reads of it. Most trials have bands of one row, unless the axis is
  // long.
  std::vector<std::vector<Range>> row_reads;
};

struct Slot {
  ValueId value{};
  std::vector<Maker> makers;  // none if the section is given the value
  bool in_arena = true;
  bool outlives_section = false;
  bool shared = false;  // another section counts on its bands
  int64_t least_band_rows = 1;
};

// Slots are in an order that can run, whichever makers are chosen.
struct Section {
  std::vector<Slot> slots;
  int64_t bystander_bytes = 0;  // alive throughout, and never touched
  int64_t floor_bytes = 0;      // what the whole run leaves behind, so that no plan of it needs less
};

// For each section, the orders worth trying. The first follows the model's file.
std::vector<std::vector<Section>> split_into_sections(const Program& program, const Homes& homes,
                                                      bool reorder);

}  // namespace snugc

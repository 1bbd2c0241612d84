#include "planner/tiles.h"

#include <algorithm>

namespace snugc {
namespace {

struct Usage {
  struct Window {
    Range rows;
    int64_t most_bands = 2;
  };
  std::vector<Window> windows;
  Banding made = {.rows = 0};  // as its maker's steps divide it
  bool is_made_by_cpu = false;
  std::vector<Range> times;  // of each row; empty if it is never made
  MemoryId memory = arena_memory;

  bool suits(const Banding& banding, int64_t most_bands = 2) const {
    return std::ranges::all_of(windows, [&](const Window& window) {
      return banding.band_of(window.rows.end - 1) - banding.band_of(window.rows.first) <
             std::min(window.most_bands, most_bands);
    });
  }
};

bool is_regrouped(const Program& program, const Buffer& buffer) {
  return buffer.kind == Buffer::Kind::rows && !program.values[buffer.value].contiguous;
}

IdVector<ValueId, Usage> usages_of(const Program& program, const Plan& plan) {
  IdVector<ValueId, Usage> usages(program.values.size());
  for (const Step* step : all_steps(plan)) {
    const Task& task = program.tasks[step->task];
    const Range rows = {step->rows.first / task.fold, ceil_div(step->rows.end, task.fold)};
    Usage& output = usages[task.output];
    output.is_made_by_cpu = !task.runs_on_npu();
    output.windows.push_back({rows, output.is_made_by_cpu ? 1 : 2});
    const int64_t band_rows = std::max(output.made.band_rows, rows.size());
    output.made = {program.values[task.output].rows, band_rows, band_rows - output.windows[0].rows.size()};
    for (const Operand& input : task.inputs) {
      const Range read = rows_read(input, program.values[input.value], step->rows);
      if (task.runs_on_npu() && !read.empty()) usages[input.value].windows.push_back({read});
    }
  }
  for (const Buffer& buffer : plan.buffers) {
    if (!is_regrouped(program, buffer)) continue;
    Usage& usage = usages[buffer.value];
    usage.memory = buffer.memory;
    usage.times.resize(program.values[buffer.value].rows);
    std::fill_n(usage.times.begin() + buffer.rows.first, buffer.rows.size(), buffer.times);
  }
  return usages;
}

Banding shortest_bands(const Usage& usage, int64_t least_rows) {
  constexpr int64_t most_skews = 32;
  const int64_t rows = usage.made.rows;
  for (const Usage::Window& window : usage.windows)
    least_rows = std::max(least_rows, ceil_div(window.rows.size(), window.most_bands));
  const int64_t unit = usage.is_made_by_cpu ? usage.made.band_rows : 1;
  for (int64_t band_rows = round_up(least_rows, unit); band_rows < rows;
       band_rows += round_up(1 + band_rows / most_skews, unit)) {
    for (int64_t skew = 0; skew < std::min(band_rows, most_skews * unit); skew += unit) {
      const Banding banding = {rows, band_rows, (usage.made.skew_rows + skew) % band_rows};
      if (usage.suits(banding)) return banding;
    }
  }
  return usage.suits(usage.made) ? usage.made : Banding{rows, rows};
}

// As long as the most rows from the oldest alive to the newest.
Banding ring_of(const Usage& usage) {
  int64_t rows = 1;
  for (int64_t oldest = 0, newest = 0; newest < std::ssize(usage.times); ++newest) {
    if (usage.times[newest].empty()) continue;
    while (usage.times[oldest].end <= usage.times[newest].first) ++oldest;
    rows = std::max(rows, newest - oldest + 1);
  }
  const Banding& made = usage.made;
  const Banding ring = usage.is_made_by_cpu
                           ? Banding{made.rows, round_up(rows, made.band_rows), made.skew_rows}
                           : Banding{made.rows, rows};
  return ring.band_rows < made.rows ? ring : Banding{made.rows, made.rows};
}

// A step's rows stay together if they are small, which spares the allocator and the commands.
void choose_bands(const Value& value, const Usage& usage, TileForm tiling, int64_t small_bytes,
                  Storage& storage) {
  const bool is_small = usage.made.band_rows * value.row_bytes <= small_bytes;
  if (usage.suits(usage.made, 1) && (is_small || tiling == TileForm::brick_rings)) {
    storage.banding = usage.made;
  } else if (tiling == TileForm::brick_rings) {
    storage.banding = value.is_bricks ? ring_of(usage) : Banding{value.rows, value.rows};
    storage.is_ring = true;
  } else {
    storage.is_ring = tiling == TileForm::rings && !usage.suits(usage.made, 1) &&
                      2 * ring_of(usage).band_rows <= value.rows;
    storage.banding =
        storage.is_ring ? ring_of(usage) : shortest_bands(usage, is_small ? usage.made.band_rows : 1);
  }
}

}  // namespace

Plan with_tiles(const Program& program, Plan plan, const TileForms& tilings) {
  const IdVector<ValueId, Usage> usages = usages_of(program, plan);
  IdVector<ValueId, TileForm> tiling_of(program.values.size());
  for (size_t index = 0; index < tilings.size(); ++index) {
    for (const TaskId task : plan.cascades[index].tasks)
      tiling_of[program.tasks[task].output] = tilings[index];
  }
  const int64_t small_bytes = std::ranges::max(live_bytes(plan.buffers)) / 16;
  std::vector<Buffer> buffers;
  std::vector<int> new_indices;
  for (const Buffer& buffer : plan.buffers) {
    new_indices.push_back(static_cast<int>(buffers.size()));
    if (!is_regrouped(program, buffer) && buffer.kind != Buffer::Kind::weights) buffers.push_back(buffer);
  }
  for (Buffer& buffer : buffers) {
    if (buffer.overwrites) buffer.overwrites = new_indices[*buffer.overwrites];
  }
  for (const ValueId id : program.values.ids()) {
    const Usage& usage = usages[id];
    if (usage.times.empty()) continue;
    Storage& storage = plan.storage[id].value();
    choose_bands(program.values[id], usage, tiling_of[id], small_bytes, storage);
    for (int64_t first = 0, end = 1; first < std::ssize(usage.times); ++end) {
      if (end < std::ssize(usage.times) && usage.times[end] == usage.times[first] &&
          storage.banding.band_of(end) == storage.banding.band_of(first))
        continue;
      if (!usage.times[first].empty()) {
        buffers.push_back({.value = id,
                           .rows = {first, end},
                           .bytes = (end - first) * program.values[id].row_bytes,
                           .times = usage.times[first],
                           .memory = usage.memory});
      }
      first = end;
    }
  }
  // These come last, so that they can be replaced without moving another.
  std::ranges::copy_if(plan.buffers, std::back_inserter(buffers),
                       [](const Buffer& buffer) { return buffer.kind == Buffer::Kind::weights; });
  plan.buffers = std::move(buffers);
  return plan;
}

}  // namespace snugc

// The tile functions of runtime/floats/tile.h, for a Cortex-M's FPU and for Helium.
#pragma once

#include <compare>
#include <cstdint>

#include "program/kernel.h"

namespace snugc::thumb {

enum class TileForm : uint8_t { ordinary, depthwise, dot };

// All that a routine's text depends on, so that layers of many sizes share it.
struct FloatTile {
  Prices prices;
  bool has_vectors = false;
  TileForm form = TileForm::ordinary;
  bool is_hybrid = false;
  int pixels = 1;
  int width = 1;
  int last_width = 0;         // of a narrower last panel
  bool has_any_steps = true;  // else those of every stretch are a multiple of round_steps()
  float min = 0, max = 0;

  auto operator<=>(const FloatTile&) const = default;

  // Of one turn of the inner loop.
  int round_steps() const;
};

// For one panel: once; for each stretch; and for each of its rounds and further steps.
struct PanelWork {
  Work once, stretch, round, step;
};

struct FloatRoutine {
  SourceRef source;
  Work call;
  PanelWork panel, last_panel;
};

const FloatRoutine& float_routine(const FloatTile& tile);

}  // namespace snugc::thumb

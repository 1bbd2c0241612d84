// Every layout is a list of strips. A strip has up to 64 columns of one matrix, a stick for each row, and is
// padded to whole pages. The layouts differ only in which axes make the matrix, and in the order of strips.
#include "kernels/zdnn/stick.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "ops/gather.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t cell_bytes = 2;
constexpr int64_t stick_bytes = stick_cells * cell_bytes;
constexpr int64_t most_cells_at_once = 4096;

// In signed numbers and without a branch, so that a loop of it becomes vectors.
int32_t cell_of(int32_t bits) {
  constexpr int32_t infinity = 0x7F800000, largest = 0x4FFF8000, half_step = 0x2000, exponent_shift = 0xC000;
  const int32_t magnitude = bits & INT32_MAX;
  const int32_t rounded = (((magnitude < largest ? magnitude : largest) + half_step) >> 14) - exponent_shift;
  return (bits >> 16 & 0x8000) | (magnitude > infinity ? 1 : 0) | (rounded > 0 ? rounded : 0);
}

// A big-endian cell for each float.
Constant cells_of(const Constant& floats) {
  const auto read = [floats](int64_t offset, std::span<uint8_t> out) {
    std::array<int32_t, most_cells_at_once> bits;  // NOLINT(*-member-init): filling it would double the time
    std::array<uint16_t, most_cells_at_once> cells;  // NOLINT(*-member-init)
    while (!out.empty()) {
      const int64_t skipped = offset % cell_bytes;
      const int64_t count = std::min(ceil_div(skipped + std::ssize(out), cell_bytes), most_cells_at_once);
      std::fill(&bits[count - 1], bits.data() + round_up(count, stick_cells), 0);
      floats.read(offset / cell_bytes * 4, {reinterpret_cast<uint8_t*>(bits.data()), size_t(count) * 4});
      for (int64_t first = 0; first < count; first += stick_cells) {
        for (int64_t at = 0; at < stick_cells; ++at) {
          const auto cell = static_cast<uint16_t>(cell_of(bits[first + at]));
          cells[first + at] = std::rotl(cell, 8);
        }
      }
      const int64_t taken = std::min<int64_t>(count * cell_bytes - skipped, std::ssize(out));
      std::copy_n(reinterpret_cast<const uint8_t*>(cells.data()) + skipped, taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  };
  return {floats.description(), floats.size_bytes() / 2, read};
}

struct Axis {
  int64_t extent = 1;
  int64_t stride = 0;
};

struct Strips {
  int64_t offset = 0;
  std::vector<Axis> order;  // what counts strips, outermost first
  size_t tile_axis = 0;     // the one of those that steps along the columns
  Axis rows, columns;
  int64_t sticks = round_up(rows.extent, page_sticks);  // in each strip

  int64_t count_from(size_t axis) const {
    return axis == order.size() ? 1 : order[axis].extent * count_from(axis + 1);
  }

  // The cells of the strips of some tiles, with no padding. They are converted before they are moved, which
  // halves the bytes.
  Constant cells(const Constant& floats, Range tiles, int64_t width) const {
    if (tiles.empty() || width == 0) return {};
    StridedView view{.offset = offset + tiles.first * order[tile_axis].stride};
    std::vector<Axis> axes = order;
    axes[tile_axis].extent = tiles.size();
    axes.insert(axes.end(), {rows, {width, columns.stride}});
    for (const Axis& axis : axes) {
      view.shape.push_back(axis.extent);
      view.strides.push_back(axis.stride);
    }
    const ConstantView origin = at_origin({floats, view}, sizeof(float));
    return gathered(floats.description(), cells_of(origin.source), origin.view, cell_bytes);
  }
};

// Pads the cells to sticks and pages.
struct Pages {
  Strips strips;
  int64_t full_tiles = 0;
  Constant of_full_tiles, of_last_tile;

  void operator()(int64_t at, std::span<uint8_t> out) const {
    const int64_t strip_bytes = strips.sticks * stick_bytes, height = strips.rows.extent;
    const int64_t inner = strips.count_from(strips.tile_axis + 1),
                  tiles = strips.order[strips.tile_axis].extent;
    while (!out.empty()) {
      const int64_t strip = at / strip_bytes, within = at % strip_bytes;
      const int64_t outer = strip / inner / tiles, tile = strip / inner % tiles;
      const int64_t width_bytes = strips.columns.extent % stick_cells * cell_bytes;
      const int64_t real_bytes = within >= height * stick_bytes ? 0
                                 : tile < full_tiles            ? height * stick_bytes - within
                                                                : width_bytes - within % stick_bytes;
      const int64_t padding_bytes =
          within >= height * stick_bytes ? strip_bytes - within : stick_bytes - within % stick_bytes;
      const std::span piece =
          out.first(std::min<int64_t>(real_bytes > 0 ? real_bytes : padding_bytes, std::ssize(out)));
      if (real_bytes <= 0) {
        std::ranges::fill(piece, 0);
      } else if (tile < full_tiles) {
        of_full_tiles.read(
            ((outer * full_tiles + tile) * inner + strip % inner) * height * stick_bytes + within, piece);
      } else {
        const int64_t row = (outer * inner + strip % inner) * height + within / stick_bytes;
        of_last_tile.read(row * width_bytes + within % stick_bytes, piece);
      }
      out = out.subspan(piece.size());
      at += std::ssize(piece);
    }
  }
};

Axis tiles_of(Axis columns) { return {ceil_div(columns.extent, stick_cells), columns.stride * stick_cells}; }

// Which axis of the shape is E4, E3, E2 and E1; -1 for none.
std::array<int, 4> axes_of(Layout layout) {
  switch (layout) {
    case Layout::d1: return {-1, -1, -1, 0};
    case Layout::d2: return {-1, -1, 0, 1};
    case Layout::d2s: return {0, -1, -1, 1};
    case Layout::d3: return {-1, 0, 1, 2};
    case Layout::d3s: return {0, -1, 1, 2};
    case Layout::nchw: return {0, 2, 3, 1};
    default: return {0, 1, 2, 3};
  }
}

Strips plain_strips(const StridedView& view, Layout layout) {
  const std::array<int, 4> axes = axes_of(layout);
  invariant(std::ssize(view.shape) == std::ranges::max(axes) + 1, "a tensor has its layout's rank");
  const auto axis = [&](int place) {
    return axes[place] < 0 ? Axis{} : Axis{view.shape[axes[place]], view.strides[axes[place]]};
  };
  if (layout == Layout::hwck)
    return {view.offset, {tiles_of(axis(3)), axis(0), axis(1)}, 0, axis(2), axis(3)};
  return {view.offset, {axis(0), tiles_of(axis(3)), axis(1)}, 1, axis(2), axis(3)};
}

Strips gate_strips(const StridedView& view, bool is_bidirectional) {
  const size_t rank = view.shape.size();
  invariant(rank == 4 || (rank == 3 && !is_bidirectional), "gates have their layout's rank");
  const auto axis = [&](size_t index) { return Axis{view.shape[index], view.strides[index]}; };
  Strips strips{view.offset,
                {axis(1), axis(0), tiles_of(axis(rank - 1))},
                2,
                rank == 4 ? axis(2) : Axis{},
                axis(rank - 1)};
  if (!is_bidirectional) return strips;
  invariant(strips.rows.extent % 2 == 0, "a bidirectional layer feeds an even number of rows");
  strips.rows.extent /= 2;
  strips.order.push_back({2, strips.rows.extent * strips.rows.stride});
  strips.sticks = round_up(strips.rows.extent, stick_cells);
  return strips;
}

}  // namespace

std::string_view name_of(Layout layout) {
  constexpr std::array names{"1D",   "2D",   "2DS",  "3D",  "3DS",        "4D",       "NHWC",
                             "NCHW", "HWCK", "FICO", "ZRH", "BIDIR_FICO", "BIDIR_ZRH"};
  return names.at(static_cast<size_t>(layout));
}

uint16_t to_dlfloat16(float value) { return static_cast<uint16_t>(cell_of(std::bit_cast<int32_t>(value))); }

Constant stickify(const Constant& floats, const StridedView& view, Layout layout) {
  const Strips strips = layout < Layout::fico ? plain_strips(view, layout)
                                              : gate_strips(view, layout >= Layout::bidirectional_fico);
  const int64_t full_tiles = strips.columns.extent / stick_cells;
  return {fmt::format("stickify({})", floats.description()),
          strips.count_from(0) * strips.sticks * stick_bytes,
          Pages{strips, full_tiles, strips.cells(floats, {0, full_tiles}, stick_cells),
                strips.cells(floats, {full_tiles, full_tiles + 1}, strips.columns.extent % stick_cells)}};
}

Constant refusing_nan(const Constant& sticks, const std::string& name) {
  const auto read = [sticks, name](int64_t offset, std::span<uint8_t> out) {
    sticks.read(offset, out);
    const uint8_t* const end = out.data() + out.size();
    uint16_t is_ninf = 0;
    const auto scan = [&](const uint8_t* first, int64_t count) {
      for (int64_t index = 0; index < count; ++index) {
        uint16_t swapped = 0;
        std::memcpy(&swapped, first + index * cell_bytes, sizeof swapped);
        is_ninf |= (swapped | 0x80) == 0xFFFF ? 1 : 0;
      }
    };
    const uint8_t* at = out.data() + offset % cell_bytes;
    for (; end - at >= stick_bytes; at += stick_bytes) scan(at, stick_cells);
    scan(at, (end - at) / cell_bytes);
    if (is_ninf != 0)
      fail(Fault::invalid, "the constant '{}' holds a NaN, which the zdnn layout cannot store",
           printable(name));
  };
  return {sticks.description(), sticks.size_bytes(), read};
}

}  // namespace snugc::zdnn

// Every layout is a list of strips. A strip has up to 64 columns of one matrix, a stick for each row, and is
// padded to whole pages. The layouts differ only in which axes make the matrix, and in the order of strips.
#include "kernels/zdnn/stick.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "ops/gather.h"

namespace snugc::zdnn {
namespace {

constexpr int64_t stick_cells = 64;
constexpr int64_t stick_bytes = 128;
constexpr int64_t page_sticks = page_bytes / stick_bytes;
constexpr int64_t most_sticks_at_once = 2048;

struct Axis {
  int64_t extent = 1;
  int64_t stride = 0;
};

struct Strips {
  Constant floats;
  int64_t offset = 0;
  std::vector<Axis> order;  // what counts strips, outermost first
  size_t tile_axis = 0;     // the one of those that steps along the columns
  Axis rows, columns;
  int64_t sticks = round_up(rows.extent, page_sticks);  // in each strip

  int64_t size_bytes() const {
    int64_t bytes = sticks * stick_bytes;
    for (const Axis& axis : order) bytes *= axis.extent;
    return bytes;
  }

  std::vector<uint8_t> make(int64_t strip, Range wanted) const {
    int64_t first = offset, width = 0;
    for (size_t axis = order.size(); axis-- > 0; strip /= order[axis].extent) {
      const int64_t index = strip % order[axis].extent;
      first += index * order[axis].stride;
      if (axis == tile_axis) width = std::min(stick_cells, columns.extent - index * stick_cells);
    }
    std::vector<int64_t> starts;
    for (int64_t row = wanted.first; row < std::min(wanted.end, rows.extent); ++row)
      starts.push_back(first + row * rows.stride);
    std::vector<float> values(wanted.size() * stick_cells);
    if (!starts.empty()) {
      read_box(floats, {starts, width, columns.stride, sizeof(float)},
               {reinterpret_cast<uint8_t*>(values.data()), stick_cells});
    }
    std::vector<uint8_t> bytes(wanted.size() * stick_bytes);
    for (size_t index = 0; index < values.size(); ++index) {
      const uint16_t cell = to_dlfloat16(values[index]);
      bytes[2 * index] = static_cast<uint8_t>(cell >> 8);
      bytes[2 * index + 1] = static_cast<uint8_t>(cell);
    }
    return bytes;
  }

  void operator()(int64_t at, std::span<uint8_t> out) const {
    while (!out.empty()) {
      const int64_t first = at / stick_bytes % sticks, skipped = at % stick_bytes;
      const int64_t count =
          std::min({sticks - first, ceil_div(skipped + std::ssize(out), stick_bytes), most_sticks_at_once});
      const std::vector<uint8_t> bytes = make(at / stick_bytes / sticks, {first, first + count});
      const int64_t taken = std::min<int64_t>(std::ssize(bytes) - skipped, std::ssize(out));
      std::copy_n(bytes.begin() + skipped, taken, out.begin());
      out = out.subspan(taken);
      at += taken;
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

Strips plain_strips(const Constant& floats, const StridedView& view, Layout layout) {
  const std::array<int, 4> axes = axes_of(layout);
  invariant(std::ssize(view.shape) == std::ranges::max(axes) + 1, "a tensor has its layout's rank");
  const auto axis = [&](int place) {
    return axes[place] < 0 ? Axis{} : Axis{view.shape[axes[place]], view.strides[axes[place]]};
  };
  if (layout == Layout::hwck)
    return {floats, view.offset, {tiles_of(axis(3)), axis(0), axis(1)}, 0, axis(2), axis(3)};
  return {floats, view.offset, {axis(0), tiles_of(axis(3)), axis(1)}, 1, axis(2), axis(3)};
}

Strips gate_strips(const Constant& floats, const StridedView& view, bool is_bidirectional) {
  const size_t rank = view.shape.size();
  invariant(rank == 4 || (rank == 3 && !is_bidirectional), "gates have their layout's rank");
  const auto axis = [&](size_t index) { return Axis{view.shape[index], view.strides[index]}; };
  Strips strips{floats,
                view.offset,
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

uint16_t to_dlfloat16(float value) {
  constexpr uint32_t infinity = 0x7F800000, largest = 0x4FFF8000, half_step = 0x2000, exponent_shift = 0xC000;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFF;
  const uint32_t rounded = (std::min(magnitude, largest) + half_step) >> 14;
  return static_cast<uint16_t>(
      sign | (magnitude > infinity ? 0x7FFF : std::max(rounded, exponent_shift) - exponent_shift));
}

Constant stickify(const Constant& floats, const StridedView& view, Layout layout) {
  const Strips strips = layout < Layout::fico
                            ? plain_strips(floats, view, layout)
                            : gate_strips(floats, view, layout >= Layout::bidirectional_fico);
  return {fmt::format("stickify({})", floats.description()), strips.size_bytes(), strips};
}

}  // namespace snugc::zdnn

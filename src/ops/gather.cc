// A row of a transposed matrix has one element in each row of the source, so reading it alone would sweep the
// whole source. Instead, tiles of many rows are made at once and cached. A tile is halved until the source
// bytes of each part are dense and fit the CPU's cache.
#include "ops/gather.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>

#include "base/integers.h"
#include "graph/piece_cache.h"

namespace snugc {
namespace {

constexpr int64_t tile_bytes = 8 << 20;
constexpr int64_t most_stripe_bytes = 30 << 20;  // malloc would map anything larger afresh each time
constexpr int64_t least_stripe_bytes = 2 << 20;
constexpr int64_t good_read_bytes = 4096;  // beside which a system call costs little
constexpr int64_t most_tile_rows = 1 << 16;
constexpr int64_t most_tile_columns = 1 << 14;
constexpr int64_t most_read_bytes = 256 << 10;
constexpr int64_t most_read_per_used = 16;
constexpr int64_t least_direct_run_bytes = 256;
constexpr int64_t most_sampled_bytes = 2048;
constexpr int64_t cache_line_bytes = 64;

template <size_t bytes>
void copy_elements(int64_t count, Strided<const uint8_t> from, Strided<uint8_t> to) {
  constexpr int64_t size = bytes;
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to.first + i * to.step * size, from.first + i * from.step * size, bytes);
}

// A rectangle of elements within a constant. Cell (r, c) is number row_starts[r] + c * column_step there.
struct Box {
  std::span<const int64_t> row_starts;
  int64_t columns = 1;
  int64_t column_step = 1;
  int64_t element_bytes = 1;
  int64_t run = 1;  // each cell has this many elements, from that one on
};

// Writes a row every `out.step` elements.
class BoxReader {
 public:
  BoxReader(const Constant& source, const Box& box, Strided<uint8_t> out)
      : source_(source), box_(box), out_(out) {}

  void fill(Range rows, Range columns) {
    const auto [least, most] = std::ranges::minmax(box_.row_starts.subspan(rows.first, rows.size()));
    const int64_t size = box_.element_bytes, step = box_.column_step;
    const int64_t down = most - least + box_.run, across = (columns.size() - 1) * std::abs(step);
    const int64_t first = least + columns.first * step, used_down = rows.size() * box_.run;
    if ((down + across) * size <= most_read_bytes &&
        down + across <= most_read_per_used * used_down * columns.size()) {
      const int64_t before = step < 0 ? across : 0;
      buffer_.resize((down + across) * size);
      source_.read((first - before) * size, buffer_);
      pick(rows, columns, before - least, step);
    } else if (down * columns.size() * size <= most_read_bytes && down <= most_read_per_used * used_down &&
               down <= std::abs(step)) {
      // A pitch that is a power of two would put every column in one set of the cache.
      const int64_t pitch = (ceil_div(down * size, cache_line_bytes) | 1) * cache_line_bytes / size;
      buffer_.resize(pitch * columns.size() * size);
      for (int64_t column = 0; column < columns.size(); ++column)
        source_.read((first + column * step) * size,
                     std::span(buffer_).subspan(column * pitch * size, down * size));
      pick(rows, columns, -least, pitch);
    } else if (down > across) {
      const int64_t middle = rows.first + rows.size() / 2;
      fill({rows.first, middle}, columns);
      fill({middle, rows.end}, columns);
    } else {
      const int64_t middle = columns.first + columns.size() / 2;
      fill(rows, {columns.first, middle});
      fill(rows, {middle, columns.end});
    }
  }

 private:
  void pick(Range rows, Range columns, int64_t shift, int64_t step) {
    const int64_t size = box_.element_bytes;
    for (int64_t row = rows.first; row < rows.end; ++row) {
      const uint8_t* from = &buffer_[(box_.row_starts[row] + shift) * size];
      uint8_t* to = out_.first + (row * out_.step + columns.first * box_.run) * size;
      if (box_.run == 1) {
        copy_strided(size, columns.size(), {from, step}, {to, 1});
        continue;
      }
      for (int64_t column = 0; column < columns.size(); ++column)
        std::memcpy(to + column * box_.run * size, from + column * step * size, box_.run * size);
    }
  }

  const Constant& source_;
  const Box& box_;
  Strided<uint8_t> out_;
  std::vector<uint8_t> buffer_;
};

// With as few axes as it can have, but at least one.
StridedView merged(const StridedView& view) {
  StridedView result{.offset = view.offset};
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    if (result.shape.empty() || result.strides.back() != view.shape[axis] * view.strides[axis]) {
      result.shape.push_back(1);
      result.strides.push_back(0);
    }
    result.shape.back() *= view.shape[axis];
    result.strides.back() = view.strides[axis];
  }
  return result.shape.empty() ? StridedView{{1}, {1}, view.offset} : result;
}

// `view` gives the start of each cell, which is a short run of elements.
struct Tiles {
  Constant source;
  StridedView view;
  int64_t element_bytes;
  int64_t run;
  int64_t cell_bytes = run * element_bytes;
  int64_t width = view.shape.back();
  int64_t columns = std::min(width, most_tile_columns);
  int64_t rows = std::min(tile_bytes / cell_bytes / columns, most_tile_rows);
  PieceCache cache;

  std::vector<uint8_t> make(Range tile_rows, Range tile_columns) const {
    std::vector<int64_t> starts(tile_rows.size());
    for (int64_t row = 0; row < tile_rows.size(); ++row)
      starts[row] = view.locate((tile_rows.first + row) * width + tile_columns.first);
    std::vector<uint8_t> bytes(tile_rows.size() * tile_columns.size() * cell_bytes);
    const Box box{starts, tile_columns.size(), view.strides.back(), element_bytes, run};
    BoxReader(source, box, {bytes.data(), box.columns * run}).fill({0, tile_rows.size()}, {0, box.columns});
    return bytes;
  }

  void operator()(int64_t offset, std::span<uint8_t> out) const {
    const int64_t height = element_count(view.shape) / width;
    while (!out.empty()) {
      const int64_t row = offset / cell_bytes / width, column = offset / cell_bytes % width;
      const Range down = {row / rows * rows, std::min((row / rows + 1) * rows, height)};
      const Range across = {column / columns * columns, std::min((column / columns + 1) * columns, width)};
      const Piece tile = cache.get(down.first * width + across.first, [&] { return make(down, across); });
      const int64_t start =
          ((row - down.first) * across.size() + column - across.first) * cell_bytes + offset % cell_bytes;
      const int64_t end =
          columns == width ? std::ssize(*tile) : (row - down.first + 1) * across.size() * cell_bytes;
      const int64_t taken = std::min<int64_t>(end - start, std::ssize(out));
      std::copy_n(tile->begin() + start, taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  }
};

// For a matrix that is cut into panels of a few columns: `view` ends in (panel, row), and a panel's part of a
// row is a cell. A stripe of several panels is read with a system call for each row.
struct Stripes {
  Constant source;
  StridedView view;
  int64_t element_bytes;
  int64_t cell_bytes;
  int64_t rows = view.shape.back();
  int64_t panels = view.shape[view.shape.size() - 2];
  int64_t stripe_bytes = std::clamp(good_read_bytes * rows, least_stripe_bytes, most_stripe_bytes);
  int64_t stripe_panels = std::min(stripe_bytes / rows, most_read_bytes) / cell_bytes;
  PieceCache cache;

  std::vector<uint8_t> make(int64_t first_panel, int64_t row_bytes) const {
    cache.clear();
    std::vector<uint8_t> bytes(rows * row_bytes);
    const int64_t start = view.locate(first_panel * rows);
    const auto read = [&](Range some) {
      for (int64_t row = some.first; row < some.end; ++row) {
        source.read((start + row * view.strides.back()) * element_bytes,
                    std::span(bytes).subspan(row * row_bytes, row_bytes));
      }
    };
    // Whoever takes the bytes runs dry while a large one is made, which frees a core.
    const int64_t split = std::ssize(bytes) > most_stripe_bytes / 2 ? rows / 2 : rows;
    std::future<void> rest =
        std::async(split < rows ? std::launch::async : std::launch::deferred, read, Range{split, rows});
    read({0, split});
    rest.get();
    return bytes;
  }

  void operator()(int64_t offset, std::span<uint8_t> out) const {
    while (!out.empty()) {
      const int64_t panel = offset / cell_bytes / rows, within = panel % panels % stripe_panels;
      const int64_t row_bytes = std::min(stripe_panels, panels - (panel - within) % panels) * cell_bytes;
      const Piece stripe = cache.get(panel - within, [&] { return make(panel - within, row_bytes); });
      for (int64_t row = offset / cell_bytes % rows, skipped = offset % cell_bytes;
           row < rows && !out.empty(); ++row, skipped = 0) {
        const int64_t taken = std::min<int64_t>(cell_bytes - skipped, std::ssize(out));
        std::memcpy(out.data(), &(*stripe)[row * row_bytes + within * cell_bytes + skipped], taken);
        out = out.subspan(taken);
        offset += taken;
      }
    }
  }
};

// A run of elements at a time, or else one.
void read_directly(const Constant& source, const StridedView& view, int64_t element_bytes, int64_t offset,
                   std::span<uint8_t> out) {
  const int64_t run_bytes = (view.strides.back() == 1 ? view.shape.back() : 1) * element_bytes;
  while (!out.empty()) {
    const int64_t taken = std::min<int64_t>(run_bytes - offset % run_bytes, std::ssize(out));
    source.read(view.locate(offset / element_bytes) * element_bytes + offset % element_bytes,
                out.first(taken));
    out = out.subspan(taken);
    offset += taken;
  }
}

// None, if its runs are long enough to read as they are asked for.
Constant::Reader cached_reader(const Constant& source, StridedView view, int64_t element_bytes) {
  if (view.strides.back() != 1) return Tiles{source, std::move(view), element_bytes, 1};
  const int64_t run = view.shape.back(), run_bytes = run * element_bytes;
  view.shape.pop_back();
  view.strides.pop_back();
  const size_t rank = view.shape.size();
  if (rank > 1 && view.strides[rank - 2] == run && run_bytes < good_read_bytes &&
      view.shape[rank - 2] * run_bytes >= least_direct_run_bytes) {
    if (Stripes stripes{source, view, element_bytes, run_bytes}; stripes.stripe_panels > 1) return stripes;
  }
  if (rank == 0 || run_bytes >= least_direct_run_bytes) return nullptr;
  return Tiles{source, std::move(view), element_bytes, run};
}

struct Gathered {
  Constant source;
  StridedView view;
  int64_t element_bytes;
  Constant::Reader read_cached = cached_reader(source, view, element_bytes);
  std::shared_ptr<std::atomic<int64_t>> read_bytes = std::make_shared<std::atomic<int64_t>>();

  // Most constants are sampled long before they are written, and a sample is not worth a tile.
  void operator()(int64_t offset, std::span<uint8_t> out) const {
    if (read_cached && read_bytes->fetch_add(std::ssize(out)) + std::ssize(out) > most_sampled_bytes)
      return read_cached(offset, out);
    read_directly(source, view, element_bytes, offset, out);
  }
};

}  // namespace

void copy_strided(int64_t element_bytes, int64_t count, Strided<const uint8_t> from, Strided<uint8_t> to) {
  switch (element_bytes) {
    case 1: return copy_elements<1>(count, from, to);
    case 2: return copy_elements<2>(count, from, to);
    case 4: return copy_elements<4>(count, from, to);
    default: return copy_elements<8>(count, from, to);
  }
}

ConstantView at_origin(const ConstantView& elements, int64_t element_bytes) {
  const auto* inner = elements.source.reader_as<Gathered>();
  if (inner == nullptr || inner->element_bytes != element_bytes) return elements;
  const std::optional<StridedView> both = composed(inner->view, elements.view);
  return both ? ConstantView{inner->source, *both} : elements;
}

std::optional<Constant> regathered(std::string description, const Constant& source, const StridedView& view,
                                   int64_t element_bytes) {
  const ConstantView origin = at_origin({source, view}, element_bytes);
  if (origin.source.identity() == source.identity()) return std::nullopt;
  return gathered(std::move(description), origin.source, origin.view, element_bytes);
}

Constant gathered(std::string description, Constant source, const StridedView& view, int64_t element_bytes) {
  const int64_t size_bytes = element_count(view.shape) * element_bytes;
  if (size_bytes == 0) return {};
  if (const std::optional<Constant> direct = regathered(description, source, view, element_bytes))
    return *direct;
  return {std::move(description), size_bytes, Gathered{std::move(source), merged(view), element_bytes}};
}

}  // namespace snugc

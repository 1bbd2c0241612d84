#include "graph/constant.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/integers.h"
#include "base/limits.h"
#include "base/text.h"
#include "graph/piece_cache.h"

namespace snugc {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are read as little-endian values");

Constant stored_constant(std::string description, SharedBytes source) {
  const auto size_bytes = static_cast<int64_t>(source.bytes.size());
  return {std::move(description), size_bytes,
          [source = std::move(source)](int64_t offset, std::span<uint8_t> out) {
            copy_bytes(source, offset, out);
          }};
}

}  // namespace

Constant::Constant(std::string description, int64_t size_bytes, Reader reader)
    : recipe_(std::make_shared<Recipe>(Recipe{std::move(description), size_bytes, std::move(reader)})) {}

void Constant::read(int64_t offset_bytes, std::span<uint8_t> out) const {
  invariant(offset_bytes >= 0 && offset_bytes + std::ssize(out) <= size_bytes(),
            "a read stays in its constant");
  if (!out.empty()) recipe_->reader(offset_bytes, out);
}

void Constant::check_is_small() const { check_limit(held_limit, size_bytes()); }

Constant view_constant(SharedBytes source) { return stored_constant("file", std::move(source)); }

Constant owned_constant(std::vector<uint8_t> bytes) {
  const auto owner = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  return stored_constant("values", {*owner, owner});
}

Constant piecewise_constant(std::string description, int64_t count, int64_t piece_bytes,
                            std::function<void(int64_t, std::span<uint8_t>)> make) {
  return {
      std::move(description), count * piece_bytes,
      [piece_bytes, make = std::move(make), cache = PieceCache()](int64_t offset, std::span<uint8_t> out) {
        while (!out.empty()) {
          const int64_t index = offset / piece_bytes, skipped = offset % piece_bytes;
          const int64_t taken = std::min<int64_t>(piece_bytes - skipped, std::ssize(out));
          if (taken == piece_bytes) {
            std::ranges::fill(out.first(taken), 0);
            make(index, out.first(taken));
          } else {
            const Piece piece = cache.get(index, [&] {
              std::vector<uint8_t> bytes(piece_bytes);
              make(index, bytes);
              return bytes;
            });
            std::copy_n(piece->begin() + skipped, taken, out.begin());
          }
          out = out.subspan(taken);
          offset += taken;
        }
      }};
}

Constant filled_constant(int64_t size_bytes, std::vector<uint8_t> element) {
  return {"fill", size_bytes, [element = std::move(element)](int64_t offset, std::span<uint8_t> out) {
            if (element.size() == 1) return void(std::ranges::fill(out, element[0]));
            for (uint8_t& byte : out) byte = element[offset++ % std::ssize(element)];
          }};
}

Constant part_of(const Constant& whole, int64_t offset_bytes, int64_t size_bytes) {
  return {fmt::format("part({})", whole.description()), size_bytes,
          [whole, offset_bytes](int64_t offset, std::span<uint8_t> out) {
            whole.read(offset_bytes + offset, out);
          }};
}

bool have_equal_bytes(const Constant& a, const Constant& b) {
  if (a.size_bytes() != b.size_bytes()) return false;
  // Short at first, since most that differ do so at once.
  for (int64_t offset = 0, count = 256; offset < a.size_bytes(); offset += count) {
    count = std::min({count * 4, constant_piece_bytes, a.size_bytes() - offset});
    if (a.elements<uint8_t>(offset, count) != b.elements<uint8_t>(offset, count)) return false;
  }
  return true;
}

Constant joined_constant(std::vector<Constant> parts) {
  std::erase_if(parts, [](const Constant& part) { return part.empty(); });
  if (parts.size() <= 1) return parts.empty() ? Constant() : parts[0];
  std::vector<std::string> descriptions;
  std::vector<int64_t> starts = {0};
  for (const Constant& part : parts) {
    descriptions.push_back(part.description());
    starts.push_back(starts.back() + part.size_bytes());
  }
  return {join(descriptions, " + "), starts.back(),
          [starts, parts = std::move(parts)](int64_t offset, std::span<uint8_t> out) {
            for (auto index = std::ranges::upper_bound(starts, offset) - starts.begin() - 1; !out.empty();
                 ++index) {
              const int64_t taken = std::min<int64_t>(starts[index + 1] - offset, std::ssize(out));
              parts[index].read(offset - starts[index], out.first(taken));
              out = out.subspan(taken);
              offset += taken;
            }
          }};
}

}  // namespace snugc

#include "graph/constant.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"

namespace snugc {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are read as little-endian values");

Constant stored_constant(std::string description, SharedBytes source) {
  const auto size_bytes = static_cast<int64_t>(source.bytes.size());
  return {std::move(description), size_bytes,
          [source = std::move(source)](int64_t offset, std::span<uint8_t> out) {
            std::ranges::copy(source.bytes.subspan(offset, out.size()), out.begin());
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

Constant view_constant(SharedBytes source) { return stored_constant("file", std::move(source)); }

Constant owned_constant(std::vector<uint8_t> bytes) {
  const auto owner = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  return stored_constant("values", {*owner, owner});
}

Constant piecewise_constant(std::string description, int64_t count, int64_t piece_bytes,
                            std::function<void(int64_t, std::span<uint8_t>)> make) {
  return {std::move(description), count * piece_bytes,
          [piece_bytes, make = std::move(make)](int64_t offset, std::span<uint8_t> out) {
            std::vector<uint8_t> piece;
            while (!out.empty()) {
              piece.assign(piece_bytes, 0);
              make(offset / piece_bytes, piece);
              const int64_t skipped = offset % piece_bytes;
              const int64_t taken = std::min<int64_t>(piece_bytes - skipped, std::ssize(out));
              std::copy_n(piece.begin() + skipped, taken, out.begin());
              out = out.subspan(taken);
              offset += taken;
            }
          }};
}

Constant joined_constant(std::vector<Constant> parts) {
  std::erase_if(parts, [](const Constant& part) { return part.empty(); });
  if (parts.size() <= 1) return parts.empty() ? Constant() : parts[0];
  std::vector<std::string> descriptions;
  int64_t size_bytes = 0;
  for (const Constant& part : parts) {
    descriptions.push_back(part.description());
    size_bytes += part.size_bytes();
  }
  return {join(descriptions, " + "), size_bytes,
          [parts = std::move(parts)](int64_t offset, std::span<uint8_t> out) {
            int64_t start = 0;
            for (const Constant& part : parts) {
              const Range shared =
                  intersection({start, start + part.size_bytes()}, {offset, offset + std::ssize(out)});
              if (!shared.empty())
                part.read(shared.first - start, out.subspan(shared.first - offset, shared.size()));
              start += part.size_bytes();
            }
          }};
}

}  // namespace snugc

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

// Those that reach into the bytes from `first` to `end`.
std::span<const Words> words_within(const Constant& constant, int64_t first, int64_t end) {
  const std::span<const Words> all = constant.words();
  const auto from = std::ranges::upper_bound(all, first, {}, &Words::end_bytes);
  return {from, std::ranges::lower_bound(from, all.end(), end, {}, &Words::offset_bytes)};
}

}  // namespace

Constant::Constant(std::string description, int64_t size_bytes, Reader reader)
    : recipe_(std::make_shared<Recipe>(Recipe{std::move(description), size_bytes, std::move(reader)})) {}

void Constant::read(int64_t offset_bytes, std::span<uint8_t> out) const {
  invariant(offset_bytes >= 0 && offset_bytes + std::ssize(out) <= size_bytes(),
            "a read stays in its constant");
  if (!out.empty()) recipe_->reader(offset_bytes, out);
}

Constant Constant::with_words(std::vector<Words> words) const {
  Constant marked = *this;
  marked.words_ = words.empty() ? nullptr : std::make_shared<const std::vector<Words>>(std::move(words));
  return marked;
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
  std::vector<Words> words;
  for (const Words& run : words_within(whole, offset_bytes, offset_bytes + size_bytes)) {
    const int64_t first = std::max<int64_t>(run.offset_bytes - offset_bytes, 0);
    words.push_back({first, std::min(run.end_bytes() - offset_bytes, size_bytes) - first, run.word_bytes});
  }
  const auto read = [whole, offset_bytes](int64_t offset, std::span<uint8_t> out) {
    whole.read(offset_bytes + offset, out);
  };
  return Constant(fmt::format("part({})", whole.description()), size_bytes, read)
      .with_words(std::move(words));
}

Constant in_words(const Constant& constant, int64_t word_bytes) {
  if (word_bytes == 1 || constant.empty()) return constant;
  return constant.with_words({{0, constant.size_bytes(), word_bytes}});
}

Constant big_endian(const Constant& constant) {
  if (constant.words().empty()) return constant;
  const auto read = [constant](int64_t offset, std::span<uint8_t> out) {
    constant.read(offset, out);
    const int64_t end = offset + std::ssize(out);
    for (const Words& run : words_within(constant, offset, end)) {
      const int64_t size = run.word_bytes, skipped = std::max<int64_t>(offset - run.offset_bytes, 0);
      for (int64_t at = run.offset_bytes + skipped / size * size; at < std::min(run.end_bytes(), end);
           at += size) {
        if (at >= offset && at + size <= end) {
          std::ranges::reverse(out.subspan(at - offset, size));
          continue;
        }
        const std::vector<uint8_t> word = constant.elements<uint8_t>(at, size);
        for (int64_t byte = std::max(at, offset); byte < std::min(at + size, end); ++byte)
          out[byte - offset] = word[at + size - 1 - byte];
      }
    }
  };
  return {fmt::format("big_endian({})", constant.description()), constant.size_bytes(), read};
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
  std::vector<Words> words;
  for (const Constant& part : parts) {
    descriptions.push_back(part.description());
    for (const Words& run : part.words())
      words.push_back({starts.back() + run.offset_bytes, run.bytes, run.word_bytes});
    starts.push_back(starts.back() + part.size_bytes());
  }
  const auto read = [starts, parts = std::move(parts)](int64_t offset, std::span<uint8_t> out) {
    for (auto index = std::ranges::upper_bound(starts, offset) - starts.begin() - 1; !out.empty(); ++index) {
      const int64_t taken = std::min<int64_t>(starts[index + 1] - offset, std::ssize(out));
      parts[index].read(offset - starts[index], out.first(taken));
      out = out.subspan(taken);
      offset += taken;
    }
  };
  return Constant(join(descriptions, " + "), starts.back(), read).with_words(std::move(words));
}

}  // namespace snugc

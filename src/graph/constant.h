#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace snugc {

// A run of numbers that C reads in the CPU's own byte order. A constant holds them little-endian.
struct Words {
  int64_t offset_bytes = 0;
  int64_t bytes = 0;
  int64_t word_bytes = 2;

  int64_t end_bytes() const { return offset_bytes + bytes; }
  auto operator<=>(const Words&) const = default;
};

// Read-only bytes as a recipe: a view of the model's file, plus the transforms that are pending.
// Copying one is cheap, and no byte is computed until it is read.
class Constant {
 public:
  // Fills `out` with the bytes that start at `offset_bytes`.
  using Reader = std::function<void(int64_t offset_bytes, std::span<uint8_t> out)>;

  Constant() = default;
  Constant(std::string description, int64_t size_bytes, Reader reader);

  int64_t size_bytes() const { return recipe_ ? recipe_->size_bytes : 0; }
  bool empty() const { return size_bytes() == 0; }
  // The chain of transforms, such as "pack(transpose(file))".
  std::string description() const { return recipe_ ? recipe_->description : "empty"; }
  // Equal for copies of one recipe.
  const void* identity() const { return recipe_.get(); }

  // In order. Other bytes are the same on every CPU. Of the transforms, only joining and taking a part keep
  // them, so a kernel marks its weights once they are packed.
  std::span<const Words> words() const { return words_ ? *words_ : std::span<const Words>(); }
  Constant with_words(std::vector<Words> words) const;

  // The last transform, if it is a T. It lets the next one merge with it.
  template <typename T>
  const T* reader_as() const {
    return recipe_ ? recipe_->reader.target<T>() : nullptr;
  }

  void read(int64_t offset_bytes, std::span<uint8_t> out) const;

  template <typename T>
  std::vector<T> elements(int64_t first, int64_t count) const {
    std::vector<T> values(count);
    read(first * int64_t{sizeof(T)}, {reinterpret_cast<uint8_t*>(values.data()), values.size() * sizeof(T)});
    return values;
  }

  // For constants that are small in any real model. A vast one is refused.
  template <typename T>
  std::vector<T> elements() const {
    check_is_small();
    return elements<T>(0, size_bytes() / int64_t{sizeof(T)});
  }

  // However many there are.
  std::vector<uint8_t> all_bytes() const { return elements<uint8_t>(0, size_bytes()); }

 private:
  void check_is_small() const;

  struct Recipe {
    std::string description;
    int64_t size_bytes;
    Reader reader;
  };
  std::shared_ptr<const Recipe> recipe_;
  std::shared_ptr<const std::vector<Words>> words_;
};

Constant view_constant(SharedBytes source);
Constant owned_constant(std::vector<uint8_t> bytes);

template <typename T>
Constant owned_constant(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return owned_constant(std::vector<uint8_t>(first, first + values.size() * sizeof(T)));
}

// `count` pieces of one size, each made by itself when it is read. `make` gets zeroed bytes.
// This is how a kernel packs weights: one piece per tile of output channels.
Constant piecewise_constant(std::string description, int64_t count, int64_t piece_bytes,
                            std::function<void(int64_t piece, std::span<uint8_t> out)> make);

Constant joined_constant(std::vector<Constant> parts);
Constant filled_constant(int64_t size_bytes, std::vector<uint8_t> element = {0});
Constant part_of(const Constant& whole, int64_t offset_bytes, int64_t size_bytes);

// All of it is numbers of this size.
Constant in_words(const Constant& constant, int64_t word_bytes);

template <typename T>
Constant owned_words(const std::vector<T>& values) {
  return in_words(owned_constant(values), sizeof(T));
}

// With the bytes of each word reversed.
Constant big_endian(const Constant& constant);

// How much to read at a time, of a constant that may be of any size.
constexpr int64_t constant_piece_bytes = 1 << 20;

bool have_equal_bytes(const Constant& a, const Constant& b);

}  // namespace snugc

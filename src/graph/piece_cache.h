// The pieces of constants that were made last. It is what lets a recipe work in blocks that suit it, whatever
// its reader asks for, while all recipes together stay within a fixed amount of memory. Each thread has its
// own.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace snugc {

using Piece = std::shared_ptr<const std::vector<uint8_t>>;

// One recipe's share of the cache. Its copies have the same.
class PieceCache {
 public:
  PieceCache();

  // Calls `make` unless that piece is still there.
  template <typename Make>
  Piece get(int64_t index, const Make& make) const {
    Piece piece = find(index);
    return piece ? piece : keep(index, make());
  }

  void clear() const;

 private:
  Piece find(int64_t index) const;
  Piece keep(int64_t index, std::vector<uint8_t> bytes) const;

  uint64_t owner_;
};

}  // namespace snugc

// A float that takes n terms one after another drifts by up to n / 2^25 of itself: 1% for a large image. So
// long sums are taken in blocks. A block's edges follow from the terms' indices alone, so no plan changes a
// result.
#pragma once

#include <cstdint>
#include <utility>

namespace snugc {

constexpr int64_t value_block_terms = 256;     // SNUG_BLOCK_VALUES
constexpr int64_t product_block_terms = 4096;  // SNUG_BLOCK_PRODUCTS
// For the layers whose kernels have no blocks, since no real one comes near this.
constexpr int64_t most_unblocked_terms = 16384;

template <typename Number>
class BlockSum {
 public:
  explicit BlockSum(int64_t block_terms) : block_terms_(block_terms), block_end_(block_terms) {}

  // Indices rise, and may skip.
  void add(int64_t index, Number term) {
    if (index >= block_end_) {
      earlier_ += std::exchange(block_, 0);
      block_end_ = (index / block_terms_ + 1) * block_terms_;
    }
    block_ += term;
  }

  Number total() const { return earlier_ + block_; }

 private:
  int64_t block_terms_;
  int64_t block_end_;
  Number earlier_ = 0;
  Number block_ = 0;
};

}  // namespace snugc

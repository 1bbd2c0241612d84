#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <utility>
#include <vector>

namespace snugc {

// SNUGC_FIRST_SEED moves the tests of random graphs to others.
inline uint64_t first_seed() {
  const char* text = std::getenv("SNUGC_FIRST_SEED");
  return text == nullptr ? 0 : std::strtoull(text, nullptr, 10);
}

// SplitMix64. Unlike the standard distributions, it gives the same values with every library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  int below(int64_t end) { return static_cast<int>(next() % end); }
  // Both limits are included.
  int between(int64_t least, int64_t most) { return static_cast<int>(least + below(most - least + 1)); }
  float real(float least, float most) {
    return least + (most - least) * static_cast<float>(below(1 << 24)) / 0x1p24F;
  }
  bool one_in(int count) { return below(count) == 0; }

  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(std::ssize(items))];
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (int64_t count = std::ssize(items); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

 private:
  uint64_t state_;
};

}  // namespace snugc

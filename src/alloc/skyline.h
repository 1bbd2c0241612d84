#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "alloc/problem.h"
#include "alloc/search.h"

namespace snugc::alloc {

// Builds whole placements from the bottom up, each with more care where the last one was too high.
class SkylineSearch {
 public:
  static bool suits(const Problem& problem);

  explicit SkylineSearch(const Problem& problem);

  // Builds one placement, unless the effort runs out first.
  void attempt(Best& best, Effort& effort);

  // How a series of attempts weighs its choices.
  struct Style {
    bool favours_long_lives = true;
    bool favours_large_sizes = false;
    bool hangs_groups = true;
    bool mirrored = false;
    int squarings = 3;       // of a section's fullness
    double item_growth = 0;  // of the weight of an item that ends too high
    std::vector<double> section_weights;
    std::vector<double> item_weights;
  };

 private:
  void start_series();
  void learn(const Problem& problem, const Offsets& offsets, int64_t target_bytes);

  const Problem& problem_;
  std::optional<Problem> mirror_;
  std::vector<int> anchored_;  // placed beforehand, in this order
  std::vector<int> loose_;     // the other items, by birth
  Style style_;
  int series_ = 0;
  int64_t series_height_bytes_ = unbounded;
  int patience_ = 0;
  Random random_;
};

}  // namespace snugc::alloc

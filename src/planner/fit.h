// Fits cascades and band heights to the nearest memory, for the least time with every wait counted.
//
// Tall bands read weights seldom and need room; long cascades keep tensors out of far memory and need room
// too. A shortest path through the places between tasks weighs the two. Each edge is a cascade in some number
// of rounds, and each node says which of the values that cross it are near. The placer then has the last
// word.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "planner/design.h"

namespace snugc {

struct Fit {
  Design design;
  std::vector<ValueId> far;
};

class Fitter {
 public:
  // Keeps the makers of `base`. Without `cascades`, each task runs alone on whole tensors.
  Fitter(const Problem& problem, const Homes& homes, Design base, bool has_dma, bool cascades);

  std::optional<Fit> within(int64_t cap_bytes);

 private:
  // What is near, of the values that cross a place.
  enum Nearness { nothing, latest, everything };
  static constexpr int nearnesses = 3;
  template <typename T>
  using ByEnds = std::array<std::array<T, nearnesses>, nearnesses>;  // by the nearness before, and after

  struct Weights {
    int64_t bytes = 0;
    int64_t gain_cycles = 0;
  };
  struct Shape {
    int64_t rounds = 1;
    bool lean = false;  // the kernels with the least scratch, rather than the fastest
  };
  struct Variant {
    Shape shape;
    ByEnds<int64_t> peak_bytes{};
    ByEnds<int64_t> cycles{};
    std::vector<Weights> weights;  // that gain by a buffer, the most for each byte first
  };

  void apply(Design& design, Range positions, Shape shape) const;
  Variant measure(Range positions, Shape shape) const;
  const std::vector<Variant>& variants(Range positions);
  bool is_near(int slot, int64_t place, int nearness) const;

  const Problem& problem_;
  const MemorySpec& near_;
  const MemorySpec* far_ = nullptr;
  const MemorySpec& constants_;
  bool has_dma_;
  bool cascades_;
  Design base_;
  Chain chain_;
  std::vector<int> position_;  // by slot; -1 for what is given
  std::map<std::pair<int64_t, int64_t>, std::vector<Variant>> variants_;
};

}  // namespace snugc

#include "kernels/dsp/rounds.h"

#include <algorithm>

namespace snugc::dsp {
namespace {

enum Label { next_round = 8, entry };

// An offset backward reaches 255 bytes, and a step takes up to 16.
constexpr int most_advanced_steps = 8;

void write_straight(int64_t steps, bool starts_fresh, const std::function<void(Place)>& write_step) {
  for (int64_t first = 0; first < steps; first += most_advanced_steps) {
    const auto count = static_cast<int>(std::min<int64_t>(most_advanced_steps, steps - first));
    for (int index = 0; index < count; ++index)
      write_step({index, count, starts_fresh && first + index == 0});
  }
}

}  // namespace

void load_words(Routine& routine, std::string_view pointer, std::span<const std::string> into, Place place,
                int step_words, int first_word) {
  const int first = place.index * step_words + first_word, end = place.count * step_words;
  // The load that moves the pointer goes last, or the next would wait for it.
  for (int word = first == 0 ? 1 : 0; word < std::ssize(into); ++word)
    routine.op("ldr {}, [{}, #{}]", into[word], pointer, 4 * (first + word - (first == 0 ? 0 : end)));
  if (first == 0) routine.op("ldr {}, [{}], #{}", into[0], pointer, 4 * end);
}

std::string Rounds::name_part() const {
  return loops() ? fmt::format("{}n{}", round_steps, first_steps()) : std::to_string(steps);
}

void write_rounds(Routine& routine, const Rounds& rounds, bool starts_fresh,
                  const std::function<void(Place)>& write_step, const Routine::Writer& write_test) {
  const int length = rounds.round_steps;
  const auto first_steps = static_cast<int>(rounds.first_steps());
  const int64_t later_rounds = (rounds.steps - first_steps) / length;
  const auto write_end = [&] {
    write_test();
    routine.op("bne {}b", int{next_round});
  };
  const bool skips_first = rounds.loops() && first_steps == length && !starts_fresh;
  if (!rounds.loops() || skips_first || routine.core() == timing::Core::m7) {
    if (!skips_first) write_straight(first_steps, starts_fresh, write_step);
    if (!rounds.loops()) return;
    routine.loop(next_round, later_rounds + int{skips_first}, [&] {
      write_straight(length, false, write_step);
      write_end();
    });
    return;
  }
  write_step({0, first_steps, starts_fresh});
  routine.op("b {}f", int{entry});
  Work rest;
  routine.loop(next_round, later_rounds, [&] {
    for (int index = 0; index <= length - first_steps; ++index) write_step({index, length});
    routine.label(entry);
    rest = routine.times(1, [&] {
      for (int index = length - first_steps + 1; index < length; ++index) write_step({index, length});
      write_end();
    });
  });
  routine.count(rest);
}

}  // namespace snugc::dsp

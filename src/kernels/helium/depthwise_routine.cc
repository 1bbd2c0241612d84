// VMULLB and VMULLT make 16-bit products of the even and the odd channels. Widening them costs more than
// making them, so two taps' products are added first. Even channels pair taps 0+1, 2+3 and so on, and odd
// channels 1+2, 3+4: that way only one product waits at a time, in q4, and eight registers suffice.
#include "base/integers.h"
#include "kernels/helium/depthwise.h"

namespace snugc::helium {
namespace {

constexpr int unrolled_taps = 8;

enum Frame { weights_at = 0, bytes_left_at = 4 };
enum Label { next_pixels = 1, next_vector, next_taps };

class Writer {
 public:
  Writer(const Prices& prices, const Depthwise& layer)
      : layer_(layer),
        r_(prices, fmt::format("snug_depthwise_{}x{}", layer.taps, layer.channels), "snug_routine",
           "Sixteen channels at a time. Lane j of qK sums channel 4j + K.") {}

  PixelRoutine write() {
    write_entry();
    const Work round = r_.loop(next_pixels, 0, [&] { write_round(); });
    r_.leave();
    return {finished(r_, "helium/routine"), [round, call = r_.work(), vector = per_vector_,
                                             fold = layer_.fold, channels = layer_.channels](int64_t pixels) {
              const auto folded = [&](int64_t count) {
                return count ? round + ceil_div(count * channels, vector_bytes) * vector : Work{};
              };
              return call + pixels / fold * folded(fold) + folded(pixels % fold);
            }};
  }

 private:
  // Of `fold` pixels.
  void write_round() {
    if (layer_.fold > 1) {
      r_.set_constant("weights", bytes_);
      r_.op("cmp lr, weights");
      r_.op("csel lr, lr, weights, lt");
    } else {
      r_.set_constant("lr", bytes_);
    }
    r_.op("ldr weights, [sp, #{}]", int{weights_at});
    if (!is_ragged_) r_.op("dlstp.8 lr, lr");
    per_vector_ = r_.loop(next_vector, 0, [&] { write_vector(); });
    r_.add_constant("output", "output", bytes_ - round_up(bytes_, vector_bytes));
    if (!layer_.holds_taps()) r_.add_constant("offset", "offset", layer_.gap_bytes());
    for (int tap = 0; layer_.holds_taps() && tap < layer_.taps; ++tap)
      r_.add_constant(fmt::format("r{}", tap), fmt::format("r{}", tap), layer_.gap_bytes());
    r_.op("ldr lr, [sp, #{}]", int{bytes_left_at});
    r_.add_constant("lr", "lr", -bytes_);
    r_.op("str lr, [sp, #{}]", int{bytes_left_at});
    r_.op("cmp lr, #0");
    r_.op("bgt {}b", int{next_pixels});
  }

  void write_entry() {
    if (!layer_.holds_taps()) r_.name_registers(2, {"table", "entry", "offset", "passes"});
    r_.name_registers(9, {"weights", "output", "high_half", "zero"});
    r_.enter(4, 11);
    r_.save_vectors(4);
    r_.set_constant("lr", layer_.channels);
    r_.op("mul lr, r3, lr");
    r_.push("r2, lr", 2);
    r_.op("mov output, r1");
    r_.op("mov high_half, #0x8000");
    if (!layer_.rescaling.is_learned) r_.op("mov zero, #{}", layer_.rescaling.zero_point);
    if (layer_.holds_taps()) {
      for (int tap = layer_.taps - 1; tap >= 0; --tap) r_.op("ldr r{}, [r0, #{}]", tap, 4 * tap);
    } else {
      r_.op("mov table, r0");
      r_.op("movs offset, #0");
    }
  }

  // Adds the low and high halves of each word of `products` to the sums of even or odd channels.
  void widen(const char* products, bool are_odd) {
    const int low = are_odd ? 1 : 0;
    if (layer_.is_wide) {
      r_.op("vmovlt.s16 q5, {}", products);
      r_.op("vadd.i32 q{0}, q{0}, q5", low + 2);
    } else {
      r_.op("vqdmlah.s32 q{}, {}, high_half", low + 2, products);
    }
    r_.op("vmovlb.s16 {0}, {0}", products);
    r_.op("vadd.i32 q{0}, q{0}, {1}", low, products);
  }

  void write_wide_products(const char* inputs, int low) {
    r_.op("vmullb.s16 q7, {}, q6", inputs);
    r_.op("vadd.i32 q{0}, q{0}, q7", low);
    r_.op("vmullt.s16 {0}, {0}, q6", inputs);
    r_.op("vadd.i32 q{0}, q{0}, {1}", low + 2, inputs);
  }

  void write_tap(const std::string& from) {
    if (is_ragged_) r_.op("vpst");
    r_.op("vldrb{}.{}{} q5, {}", is_ragged_ ? "t" : "", layer_.repeat > 1 ? "u" : "", 8 * layer_.repeat,
          from);
    if (layer_.repeat > 1) r_.op("vsli.16 q5, q5, #8");
    if (layer_.repeat > 2) r_.op("vsli.32 q5, q5, #16");
    r_.op("vldrb.8 q6, [weights], #16");
    if (layer_.has_wide_weights) {
      r_.op("vmovlb.s8 q4, q5");
      write_wide_products("q4", 0);
      r_.op("vldrb.8 q6, [weights], #16");
      r_.op("vmovlt.s8 q5, q5");
      write_wide_products("q5", 1);
    } else if (layer_.is_wide || tap_ == 0) {
      r_.op("vmullb.s8 q4, q5, q6");
      r_.op("vmullt.s8 q7, q5, q6");
      widen("q7", true);
      if (layer_.is_wide) widen("q4", false);
    } else {
      const bool finishes_odd = tap_ % 2 == 0;
      r_.op("vmull{}.s8 q7, q5, q6", finishes_odd ? 't' : 'b');
      r_.op("vadd.i16 q7, q7, q4");
      r_.op("vmull{}.s8 q4, q5, q6", finishes_odd ? 'b' : 't');
      widen("q7", finishes_odd);
    }
    ++tap_;
  }

  void write_listed_taps(int count) {
    for (int index = 0; index < count; ++index) {
      if (index % 2 == 0) r_.op("{}", index + 1 < count ? "ldrd r0, r1, [entry], #8" : "ldr r0, [entry], #4");
      r_.op("add r{}, offset", index % 2);
      write_tap(fmt::format("[r{}]", index % 2));
    }
  }

  void write_taps() {
    const int read_bytes = vector_bytes / layer_.repeat;
    if (layer_.holds_taps()) {
      while (tap_ < layer_.taps) write_tap(fmt::format("[r{}], #{}", tap_, read_bytes));
      return;
    }
    r_.op("mov entry, table");
    write_listed_taps(1);
    r_.set_constant("passes", (layer_.taps - 1) / unrolled_taps);
    r_.loop(next_taps, (layer_.taps - 1) / unrolled_taps, [&] {
      write_listed_taps(unrolled_taps);
      r_.op("subs passes, #1");
      r_.op("bne {}b", int{next_taps});
    });
    write_listed_taps((layer_.taps - 1) % unrolled_taps);
    r_.op("adds offset, #{}", read_bytes);
  }

  void write_vector() {
    const Vectors sums = {"q0", "q1", "q2", "q3"};
    if (is_ragged_) r_.op("vctp.8 lr");
    r_.comment("The sums start as the biases.");
    for (const std::string_view sum : sums) r_.op("vldrw.32 {}, [weights], #16", sum);
    write_taps();
    if (!layer_.is_wide) widen("q4", layer_.taps % 2 == 0);
    r_.comment("Rescale, narrow and store them.");
    for (const std::string_view sum : sums)
      write_rescale(r_, layer_.rescaling, {"weights", "zero", "q4", "q5"}, {sum});
    r_.op("vqmovnb.s32 q0, q0");
    r_.op("vqmovnt.s32 q0, q2");
    r_.op("vqmovnb.s32 q1, q1");
    r_.op("vqmovnt.s32 q1, q3");
    r_.op("vqmovnb.s16 q0, q0");
    r_.op("vqmovnt.s16 q0, q1");
    write_clamp(r_, layer_.rescaling, {"weights", "zero", "q4"}, {"q0"});
    if (is_ragged_) {
      r_.op("vpst");
      r_.op("vstrbt.8 q0, [output], #16");
      r_.op("subs lr, #16");
      r_.op("bgt {}b", int{next_vector});
    } else {
      r_.op("vstrb.8 q0, [output], #16");
      r_.op("letp lr, {}b", int{next_vector});
    }
  }

  const Depthwise& layer_;
  Routine r_;
  Work per_vector_;
  int64_t bytes_ = int64_t{layer_.channels} * layer_.fold;
  bool is_ragged_ = layer_.channels % 4 != 0;  // a tail-predicated loop would cut a word of sums in two
  int tap_ = 0;
};

}  // namespace

int64_t Depthwise::gap_bytes() const {
  return input_step_bytes * fold - round_up(int64_t{channels} * fold, vector_bytes) / repeat;
}

PixelRoutine depthwise_routine(const Prices& prices, const Depthwise& layer) {
  return Writer(prices, layer).write();
}

}  // namespace snugc::helium

// Pools and means, sixteen channels at a time. The drivers keep a sum to 256 values, which fit 16 bits.
#include "kernels/drivers.h"
#include "kernels/pie/pie.h"
#include "kernels/pie/routine.h"

namespace snugc::pie {
namespace {

constexpr int least_channels = 4;               // with fewer, scalar code is as quick
constexpr int totals_bytes = 2 * vector_bytes;  // in the frame

// Where a snug_pool_window has its members.
enum Window {
  rows_at = 0,
  row_count_at = 4,
  columns_at = 8,
  pool_channels_at = 12,
  min_at = 16,
  max_at = 20,
  pool_step_at = 24,
  reciprocal_at = 28
};

// Totals are in q2, or for sums in q2 and q3. q5 has zeros for sums, and all bits set for maxima.
struct Totals {
  Routine& r;
  bool takes_maximum = false;

  void broadcast(int vector) const {
    for (int word = 0; word < 4; ++word) r.op("ee.movi.32.q q{}, spare, {}", vector, word);
  }

  // A maximum starts from the bytes of `spare`.
  void prepare() const {
    if (!takes_maximum) return r.op("ee.zero.q q5");
    broadcast(6);
    r.op("movi spare, -1");
    broadcast(5);
  }

  // `left` is the channels that are left, less one.
  void begin_group() const {
    r.label("group");
    r.op("movi reach, 15");
    r.op("min reach, reach, left");
    if (takes_maximum) return r.op("mv.qr q2, q6");
    r.op("ee.zero.q q2");
    r.op("ee.zero.q q3");
  }

  // q2 takes the lanes of `other` that q1 marks.
  void select(int other) const {
    r.op("ee.vcmp.lt.s8 q3, q5, q1");
    r.op("ee.andq q1, q1, q{}", other);
    r.op("ee.andq q2, q2, q3");
    r.op("ee.orq q2, q2, q1");
  }

  // Gives the instructions for each pixel.
  int64_t add_pixels(std::string_view count) const {
    return r.loop(count, [&] {
      r.op("add last, from, reach");
      r.load_unaligned("q0", "from", "last", "q1");
      r.op("add from, from, channels");
      if (takes_maximum) {
        r.op("ee.vcmp.lt.s8 q1, q2, q0");
        return select(0);
      }
      r.op("ee.vcmp.lt.s8 q1, q0, q5");
      r.op("ee.vzip.8 q0, q1");
      r.op("ee.vadds.s16 q2, q2, q0");
      r.op("ee.vadds.s16 q3, q3, q1");
    });
  }

  // With each channel's total in `spare`. Gives the instructions for each.
  int64_t for_each_total(const Routine::Writer& write) const {
    r.op("mov from, a1");
    r.op("st.qr q2, from, 0");
    if (!takes_maximum) r.op("st.qr q3, from, 16");
    r.op("addi reach, reach, 1");
    return r.loop("reach", [&] {
      r.op("{} spare, from, 0", takes_maximum ? "l8ui" : "l16si");
      r.op("addi from, from, {}", takes_maximum ? 1 : 2);
      write();
    });
  }

  void end_group() const {
    r.op("addi at, at, 16");
    r.op("addi left, left, -16");
    r.op("bgez left, @group");
  }
};

void store_byte(Routine& r) {
  r.op("s8i spare, out, 0");
  r.op("addi out, out, 1");
}

// Gives the instructions for each channel.
int64_t store_averages(Routine& r, const Totals& totals) {
  r.op("l32i row_count, window, {}", int{reciprocal_at});
  r.op("l32i row, window, {}", int{min_at});
  r.op("l32i last, window, {}", int{max_at});
  r.op("srai row, row, 24");
  r.op("srai last, last, 24");
  return totals.for_each_total([&] {
    r.op("slli spare, spare, 2");
    r.op("mulsh spare, spare, row_count");
    r.op("addi spare, spare, 1");
    r.op("srai spare, spare, 1");
    r.op("max spare, spare, row");
    r.op("min spare, spare, last");
    store_byte(r);
  });
}

// Likewise, for a group that is short or unaligned.
int64_t store_maxima(Routine& r, const Totals& totals) {
  r.op("ee.vcmp.lt.s8 q1, q7, q2");
  totals.select(7);
  r.op("extui spare, out, 0, 4");
  r.op("bnez spare, @singly");
  r.op("addi spare, reach, -15");
  r.op("bnez spare, @singly");
  r.op("ee.vst.128.ip q2, out, 16");
  r.op("j @stored");
  r.label("singly");
  const int64_t per_channel = totals.for_each_total([&] { store_byte(r); });
  r.label("stored");
  return per_channel;
}

}  // namespace

Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup) {
  const int64_t channels = layer.input.channels;
  if (!suits_pooling(layer) || channels < least_channels) return {};
  const std::string kind = layer.takes_maximum() ? "max" : "average";
  Routine r(fmt::format("snug_pie_{}_pool", kind), "snug_pool_loop", "Sixteen channels at a time.",
            {"window", "offset", "out", "pixels", "left", "at", "row", "row_count", "from", "last", "reach",
             "channels", "columns", "spare"},
            totals_bytes);
  const Totals totals = {r, layer.takes_maximum()};
  r.op("l32i channels, window, {}", int{pool_channels_at});
  r.op("l32i columns, window, {}", int{columns_at});
  if (totals.takes_maximum) {
    r.op("l32i spare, window, {}", int{max_at});
    totals.broadcast(7);
    r.op("l32i spare, window, {}", int{min_at});
  }
  totals.prepare();

  LoopCost cost = {.group_elements = vector_bytes};
  int64_t per_channel = 0;
  cost.per_call = r.apart([&] {
    r.label("pixel");
    r.op("addi left, channels, -1");
    r.op("mov at, offset");
    cost.per_group = r.apart([&] {
      totals.begin_group();
      r.op("l32i row, window, {}", int{rows_at});
      r.op("l32i row_count, window, {}", int{row_count_at});
      cost.per_window_row = r.apart([&] {
        r.label("row");
        r.op("l32i from, row, 0");
        r.op("addi row, row, 4");
        r.op("add from, from, at");
        cost.per_tap = totals.add_pixels("columns");
        r.op("addi row_count, row_count, -1");
        r.op("bnez row_count, @row");
      });
      per_channel = totals.takes_maximum ? store_maxima(r, totals) : store_averages(r, totals);
      totals.end_group();
    });
    r.op("l32i spare, window, {}", int{pool_step_at});
    r.op("addi pixels, pixels, -1");
    r.op("add offset, offset, spare");
    r.op("bnez pixels, @pixel");
  });
  r.op("retw");
  const bool stores_vectors = totals.takes_maximum && channels % vector_bytes == 0;
  cost.per_call += stores_vectors ? 0 : channels * per_channel;
  const Kernel kernel =
      pooling_kernel(layer, {"pie " + kind + " pool", r.name(), r.source("common/pools"), {}, cost});
  return {aligned(kernel, stores_vectors ? vector_bytes : word_bytes, lookup)};
}

Kernels kernels_for(const FoldLayer& layer, const KernelLookup& /*lookup*/) {
  if (!layer.folds_pixels() || layer.width < least_channels) return {};
  const std::string kind = layer.takes_maximum() ? "max" : "sum";
  Routine r(fmt::format("snug_pie_fold_{}", kind), "snug_fold_loop", "Sixteen channels at a time.",
            {"at", "results", "channels", "pixels", "left", "from", "last", "reach", "spare"}, totals_bytes);
  const Totals totals = {r, layer.takes_maximum()};
  if (totals.takes_maximum) r.set_constant("spare", static_cast<int32_t>(0x80808080));
  totals.prepare();
  r.op("addi left, channels, -1");

  LoopCost cost = {.group_elements = vector_bytes};
  int64_t per_channel = 0;
  cost.per_group = r.apart([&] {
    totals.begin_group();
    r.op("mov from, at");
    cost.per_tap = totals.add_pixels("pixels");
    per_channel = totals.for_each_total([&] {
      r.op("l32i last, results, 0");
      if (totals.takes_maximum) r.op("sext spare, spare, 7");
      r.op("{} last, last, spare", totals.takes_maximum ? "max" : "add");
      r.op("s32i last, results, 0");
      r.op("addi results, results, 4");
    });
    totals.end_group();
  });
  r.op("retw");
  cost.per_call = r.instructions() + layer.width * per_channel;
  return {fold_kernel(layer, {"pie " + kind, r.name(), r.source("common/fold"), {}, cost})};
}

}  // namespace snugc::pie

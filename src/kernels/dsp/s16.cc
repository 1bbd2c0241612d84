// The loops take one value at a time, and the pools two.
#include "kernels/dsp/s16.h"

#include "kernels/s16/elementwise.h"
#include "kernels/s16/pools.h"
#include "kernels/s16/products.h"

namespace snugc::dsp {
namespace {

using s16::Function;
using s16::Limits;
using thumb::Routine;

class Loop : public s16::LoopWriter {
 public:
  using LoopWriter::LoopWriter;

  void write_setup() override {
    r_.name_register("value", 12);
    r_.name_register("other", thumb::link_register);
    r_.name_register("spare", 4);
  }

  int write_round() override {
    for (size_t index = 0; index < function_.inputs.size(); ++index) {
      const Function::Input& input = function_.inputs[index];
      r_.op("ldrs{} {}, [{}]{}", input.bytes == 1 ? 'b' : 'h', index == 0 ? "value" : "other",
            index == 0 ? "first" : "second", input.is_scalar ? "" : fmt::format(", #{}", input.bytes));
    }
    write_formula({"value", "other", "spare"});
    write_limits(r_, function_.limits, "value", "spare", false, 8 * function_.output_bytes);
    r_.op("str{} value, [output], #{}", function_.output_bytes == 1 ? 'b' : 'h', function_.output_bytes);
    return function_.output_bytes;
  }

 private:
  void combine(std::string_view operation, const std::string& to, const std::string& with) override {
    if (operation != "min" && operation != "max") return r_.op("{0} {1}, {1}, {2}", operation, to, with);
    const char* beyond = operation == "min" ? "gt" : "lt";
    r_.op("cmp {}, {}", to, with);
    r_.op("it {}", beyond);
    r_.op("mov{} {}, {}", beyond, to, with);
  }

  void shift_left(const std::string& value, int bits) override { r_.op("lsl {0}, {0}, #{1}", value, bits); }

  // Twice a fraction of a half or more wraps to 2^32 less, for which the addend makes up.
  void high_product(const std::string& value, int32_t fraction) override {
    const auto doubled = static_cast<int32_t>(2U * fraction);
    doubled < 0 ? r_.op("smmlar {0}, {0}, {1}, {0}", value, constant(doubled))
                : r_.op("smmulr {0}, {0}, {1}", value, constant(doubled));
  }

  // x - (x >> 1) rounds the last bit upward, and cannot overflow.
  void shift_right(const std::string& value, int bits, bool is_away, const std::string& /*spare*/) override {
    if (is_away) r_.op("add {0}, {0}, {0}, asr #31", value);
    if (bits > 1) r_.op("asr {0}, {0}, #{1}", value, bits - 1);
    r_.op("sub {0}, {0}, {0}, asr #1", value);
  }

  void negative_part(const std::string& to, const std::string& value) override {
    r_.op("and {0}, {1}, {1}, asr #31", to, value);
  }
};

// Sums are in r12 and lr, and a pair of maxima in r12.
class Pools : public s16::PoolDialect {
 public:
  std::string name() const override { return "dsp"; }
  int window_channels() const override { return 2; }
  int fold_channels(bool averages) const override { return averages ? 2 : 0; }

  void start_window(Routine& r, bool averages) const override {
    r.op("mov r12, #{}", averages ? "0" : "0x80008000");
    if (averages) r.op("mov lr, #0");
  }

  void take_tap(Routine& r, bool averages) const override {
    r.op("ldr value, [from, tap]");
    if (averages) return add_pair(r);
    r.op("ssub16 lr, r12, value");
    r.op("sel r12, r12, value");
  }

  void store_window(Routine& r, bool averages, const Limits& limits) const override {
    if (averages || limits != Limits{}) {
      if (!averages) {
        r.op("asr lr, r12, #16");
        r.op("sxth r12, r12");
      }
      for (const char* result : {"r12", "lr"}) {
        if (averages) {
          r.op("lsl {0}, {0}, #1", result);
          r.op("smmulr {0}, {0}, from", result);
        }
        if (limits != Limits{}) write_limits(r, limits, result, "value", true);
      }
      r.op("pkhbt r12, r12, lr, lsl #16");
    }
    r.op("str r12, [output, channel]");
  }

  void transfer_totals(Routine& r, std::string_view instruction) const override {
    r.op("{}d r12, lr, [results]", instruction);
  }

  void take_pixel(Routine& r, bool /*averages*/) const override {
    r.op("ldr value, [from]");
    add_pair(r);
  }

 private:
  static void add_pair(Routine& r) {
    r.op("sxtah r12, r12, value");
    r.op("add lr, lr, value, asr #16");
  }
};

Kernels kernels(const Layer& layer, const KernelLookup& lookup) {
  const s16::LoopDialect loops = {
      "dsp", [](Routine& r, const Function& function) -> std::unique_ptr<s16::LoopWriter> {
        return std::make_unique<Loop>(r, function);
      }};
  if (std::holds_alternative<MapLayer>(layer)) return elementwise_kernels(layer, lookup, loops);
  Kernels products = product_kernels(layer, lookup, s16_tiles());
  return products.empty() ? pool_kernels(layer, lookup, Pools()) : products;
}

}  // namespace

constinit const Backend s16_backend = {.name = "dsp", .kernels = kernels};

}  // namespace snugc::dsp

// The loops and the pools take eight values at a time, and compute on the even and the odd ones apart.
#include "kernels/helium/s16.h"

#include "kernels/s16/elementwise.h"
#include "kernels/s16/pools.h"
#include "kernels/s16/products.h"

namespace snugc::helium {
namespace {

using s16::Function;
using s16::Limits;

constexpr int round_values = 8;
constexpr int last_entry = 255;

// A word for each entry of the sigmoid's table: its value less 2^15, above its rise to the next.
Constant sigmoid_table(Function::Kind kind) {
  const std::array<uint16_t, 256>& values = ops::sigmoid_table();
  std::vector<int32_t> words;
  words.reserve(values.size());
  for (int entry = 0; entry < last_entry; ++entry)
    words.push_back((values.at(entry) + INT16_MIN) * 65536 + values.at(entry + 1) - values.at(entry));
  words.push_back((kind == Function::Kind::tanh ? INT16_MAX : INT16_MAX - 1) * 65536);
  return owned_constant(words);
}

// q6 and q7 hold constants.
class Loop : public s16::LoopWriter {
 public:
  using LoopWriter::LoopWriter;

  int saved_vectors() const override { return 4; }

  void write_setup() override {
    const auto fill = [&](const char* vector, int bits, int32_t value) {
      r_.set_constant("r12", value);
      r_.op("vdup.{} {}, r12", bits, vector);
    };
    if (function_.is_sigmoid()) {
      fill("q6", 32, last_entry << entry_bits());
      fill("q7", 32, (1 << entry_bits()) - 1);
    }
    if (has_min()) fill("q6", 16, function_.limits.min & 0xffff);
    if (has_max()) fill("q7", 16, function_.limits.max & 0xffff);
  }

  // A tail-predicated loop would cut the words of a last even value in two.
  int write_round() override {
    r_.op("vctp.{} count", function_.output_bytes == 1 ? 16 : 8);
    for (size_t index = 0; index < function_.inputs.size(); ++index) write_load(index);
    if (function_.is_sigmoid()) {
      write_sigmoid("q2", "q3", "q0", "q1");
      write_sigmoid("q4", "q5", "q1", "q0");
    } else {
      write_formula({"q2", "q3", "q0"});
      write_formula({"q4", "q5", "q1"});
    }
    if (const int32_t zero_point = function_.limits.zero_point; zero_point != 0) {
      for (const char* result : {"q2", "q4"}) r_.op("vqadd.s32 {0}, {0}, {1}", result, constant(zero_point));
    }
    r_.op("vqmovnb.s32 q2, q2");
    r_.op("vqmovnt.s32 q2, q4");
    if (has_min()) r_.op("vmax.s16 q2, q2, q6");
    if (has_max()) r_.op("vmin.s16 q2, q2, q7");
    r_.op("vpst");
    r_.op("vstrbt.{} q2, [output], #{}", function_.output_bytes == 1 ? 16 : 8,
          round_values * function_.output_bytes);
    return round_values * function_.output_bytes;
  }

 private:
  bool has_min() const { return function_.limits.min > INT16_MIN; }
  bool has_max() const { return function_.limits.max < INT16_MAX; }
  int entry_bits() const { return function_.kind == Function::Kind::tanh ? 8 : 9; }

  void write_load(size_t index) {
    const Function::Input& input = function_.inputs[index];
    const char* pointer = index == 0 ? "first" : "second";
    if (input.is_scalar) {
      r_.op("ldrs{} r12, [{}]", input.bytes == 1 ? 'b' : 'h', pointer);
      for (const size_t vector : {2 + index, 4 + index}) r_.op("vdup.32 q{}, r12", vector);
      return;
    }
    r_.op("vpst");
    r_.op("vldrbt.{} q{}, [{}], #{}", input.bytes == 1 ? "s16" : "8", index, pointer,
          round_values * input.bytes);
    r_.op("vmovlb.s16 q{}, q{}", 2 + index, index);
    r_.op("vmovlt.s16 q{}, q{}", 4 + index, index);
  }

  // As runtime/typed/sigmoid.h. Both curves are odd about their middle, to within a complement.
  void write_sigmoid(const char* x, const char* position, const char* entry, const char* word) {
    const bool is_tanh = function_.kind == Function::Kind::tanh;
    r_.op("vmul.i32 {0}, {0}, {1}", x, constant(function_.sigmoid.factor));
    if (function_.sigmoid.shift > 0) r_.op("vrshr.s32 {0}, {0}, #{1}", x, function_.sigmoid.shift);
    r_.op("vabs.s32 {}, {}", position, x);
    r_.op("vmin.s32 {0}, {0}, q6", position);
    r_.op("vshr.u32 {}, {}, #{}", entry, position, entry_bits());
    r_.op("vldrw.32 {}, [weights, {}, uxtw #2]", word, entry);
    r_.op("vand {0}, {0}, q7", position);
    r_.op("vmullb.u16 {0}, {0}, {1}", position, word);
    r_.op("vshr.s32 {0}, {0}, #16", word);
    r_.op("vmla.s32 {}, {}, {}", position, word, constant(1 << entry_bits()));
    r_.op("vshr.s32 {0}, {0}, #31", x);
    r_.op("veor {0}, {0}, {1}", x, position);
    r_.op("vrshr.s32 {0}, {0}, #{1}", x, is_tanh ? 8 : 10);
    if (!is_tanh) r_.op("vadd.i32 {0}, {0}, {1}", x, constant(1 << 14));
  }

  void combine(std::string_view operation, const std::string& to, const std::string& with) override {
    r_.op("v{0}.{1}32 {2}, {2}, {3}", operation, operation == "min" || operation == "max" ? 's' : 'i', to,
          with);
  }

  void shift_left(const std::string& value, int bits) override {
    r_.op("vshl.i32 {0}, {0}, #{1}", value, bits);
  }

  void high_product(const std::string& value, int32_t fraction) override {
    r_.op("vqrdmulh.s32 {0}, {0}, {1}", value, constant(fraction));
  }

  void shift_right(const std::string& value, int bits, bool is_away, const std::string& spare) override {
    if (is_away) {
      r_.op("vshr.s32 {}, {}, #31", spare, value);
      r_.op("vadd.i32 {0}, {0}, {1}", value, spare);
    }
    r_.op("vrshr.s32 {0}, {0}, #{1}", value, bits);
  }

  void negative_part(const std::string& to, const std::string& value) override {
    r_.op("vshr.s32 {}, {}, #31", to, value);
    r_.op("vand {0}, {0}, {1}", to, value);
  }
};

// Maxima are in q0. Sums are in q0 and q1, for the even and the odd channels.
class Pools : public s16::PoolDialect {
 public:
  std::string name() const override { return "helium"; }
  int window_channels() const override { return round_values; }
  int fold_channels(bool /*averages*/) const override { return 4; }

  void start_window(Routine& r, bool averages) const override {
    r.op("vmov.i16 q0, #{}", averages ? "0" : "0x8000");
    if (averages) r.op("vmov.i16 q1, #0");
  }

  void take_tap(Routine& r, bool averages) const override {
    r.op("add value, from, tap");
    r.op("vldrb.8 q2, [value]");
    if (!averages) return r.op("vmax.s16 q0, q0, q2");
    r.op("vmovlb.s16 q3, q2");
    r.op("vmovlt.s16 q2, q2");
    r.op("vadd.i32 q0, q0, q3");
    r.op("vadd.i32 q1, q1, q2");
  }

  void store_window(Routine& r, bool averages, const Limits& limits) const override {
    if (averages) {
      r.op("vqrdmulh.s32 q0, q0, from");
      r.op("vqrdmulh.s32 q1, q1, from");
      r.op("vmovnt.i32 q0, q1");
    }
    write_s16_clamp(r, limits, "q2", "r12", {"q0"});
    r.op("add value, output, channel");
    r.op("vstrb.8 q0, [value]");
  }

  void transfer_totals(Routine& r, std::string_view instruction) const override {
    r.op("v{}w.32 q0, [results]", instruction);
  }

  void take_pixel(Routine& r, bool averages) const override {
    r.op("vldrh.s32 q1, [from]");
    r.op("{} q0, q0, q1", averages ? "vadd.i32" : "vmax.s32");
  }
};

Kernels kernels(const Layer& layer, const KernelLookup& lookup) {
  const s16::LoopDialect loops = {
      "helium",
      [](Routine& r, const Function& function) -> std::unique_ptr<s16::LoopWriter> {
        return std::make_unique<Loop>(r, function);
      },
      sigmoid_table};
  if (std::holds_alternative<MapLayer>(layer)) return elementwise_kernels(layer, lookup, loops);
  Kernels products = product_kernels(layer, lookup, s16_tiles());
  return products.empty() ? pool_kernels(layer, lookup, Pools()) : products;
}

}  // namespace

constinit const Backend s16_backend = {.name = "helium", .kernels = kernels};

}  // namespace snugc::helium

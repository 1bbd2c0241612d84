// Functions of single int16 values. Each formula is written once, in steps that an instruction set spells.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/s16/stores.h"

namespace snugc::s16 {

// With a and b less their zero points, as in ops/parameters.h and ops/scaling.h.
struct Function {
  enum class Kind { add, sub, mul, prelu, minimum, maximum, rescale, abs, leak, logistic, tanh };
  struct Input {
    int bytes = value_bytes;
    int32_t zero_point = 0;
    bool is_scalar = false;  // one value serves a whole run
  };
  Kind kind = Kind::rescale;
  std::vector<Input> inputs;
  int output_bytes = value_bytes;
  Limits limits;
  BinaryScaling scaling;  // of a ramp, `first` is for positive values and `second` for the others
  bool negates = false;   // those others
  SigmoidScaling sigmoid{};

  bool is_sigmoid() const { return kind == Kind::logistic || kind == Kind::tanh; }
};

// The registers of one value, or of one vector of 32-bit lanes. The result is left in `a`.
struct Operands {
  std::string a, b, spare;
};

// Writes one loop, which counts the bytes of its output in `count`. Its inputs are `first` and `second`.
class LoopWriter {
 public:
  LoopWriter(Routine& routine, const Function& function) : r_(routine), function_(function) {}
  virtual ~LoopWriter() = default;

  // Loads, computes and stores one round of values. Gives the bytes that it stores.
  virtual int write_round() = 0;
  // Between the constants and the loop.
  virtual void write_setup() {}
  virtual int saved_vectors() const { return 0; }

  static constexpr int spare_registers = 1;  // from r4 on, beside r12 and lr
  // Those of the registers after them.
  const std::vector<int32_t>& constants() const { return constants_; }

 protected:
  // For any function but a sigmoid.
  void write_formula(const Operands& with);
  // The register that holds it.
  std::string constant(int32_t value);

  // `operation` is add, sub, mul, min or max.
  virtual void combine(std::string_view operation, const std::string& to, const std::string& with) = 0;
  virtual void shift_left(const std::string& value, int bits) = 0;
  virtual void high_product(const std::string& value, int32_t fraction) = 0;
  // With ties away from zero, or upward.
  virtual void shift_right(const std::string& value, int bits, bool is_away, const std::string& spare) = 0;
  virtual void negative_part(const std::string& to, const std::string& value) = 0;

  Routine& r_;
  const Function& function_;

 private:
  void rescale(const std::string& value, Multiplier multiplier, const std::string& spare,
               bool is_last = false);
  void rescale_input(const std::string& value, int headroom, Multiplier multiplier, const std::string& spare,
                     bool is_last = false);

  std::vector<int32_t> constants_;
};

struct LoopDialect {
  std::string name;  // of its back end
  std::unique_ptr<LoopWriter> (*writer)(Routine&, const Function&);
  Constant (*sigmoid_table)(Function::Kind) = nullptr;  // none, if it leaves sigmoids to C
};

// None, for a layer of another kind or type.
Kernels elementwise_kernels(const Layer& layer, const KernelLookup& lookup, const LoopDialect& dialect);

}  // namespace snugc::s16

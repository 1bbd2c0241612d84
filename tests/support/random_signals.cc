#include "support/random_signals.h"

#include "ops/elements.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

using enum DType;

class Signals {
 public:
  explicit Signals(uint64_t seed) : random_(seed), builder_(seed) {}

  void add_spectra(DType type) {
    const Fourier op{!random_.one_in(4), random_.one_in(3)};
    const int count = type == float32 && random_.one_in(3) ? random_.pick({1, 7, 22, 49})
                                                           : random_.pick({2, 3, 5, 8, 16, 18, 20, 60, 100});
    const int size = 2 * count + (op.is_real && op.is_inverse ? 2 : 0), channels = random_.pick({1, 1, 2});
    const WindowAxis time{size / channels, random_.between(1, size / channels + 2)};
    const int64_t batch = random_.between(1, 2), frames = random_.between(1, 5);
    const int64_t samples = time.size + (frames - 1) * time.stride + random_.below(time.stride);
    const TensorId cut = apply(Frames{{.x = time}}, {builder_.input({batch, 1, samples, channels}, type)},
                               {batch, 1, frames, size}, type);
    const Shape reals{batch, frames, size - (op.is_inverse ? 2 : 0)};
    const Shape pairs{batch, frames, count + (op.is_real ? 1 : 0), 2};
    TensorId x = builder_.reshape(cut, op.is_real && !op.is_inverse ? reals : pairs);
    if (type == int16)
      x = step(ApplyWindow{random_.between(12, 16)}, {x, builder_.constant({size}, int16)}, int16);
    x = apply(op, {x}, op.is_real && op.is_inverse ? reals : pairs, type);
    if (type == float32 && !op.is_inverse && random_.one_in(2)) x = powers(x);
    outputs_.push_back(x);
  }

  void add_bands(DType type) {
    const int64_t inputs = random_.between(90, 130), outputs = random_.between(3, 9);
    Tensor weights{"bands", type, {outputs, inputs}};
    if (type == int8) weights.quantization = {{0.01F}};
    std::vector<Range> bands(outputs);
    for (Range& band : bands) band.first = random_.below(inputs), band.end = band.first + random_.below(4);
    const auto weight = [&](int64_t index) {
      return bands[index / inputs].contains(index % inputs) ? random_.between(-128, 127) : 0;
    };
    weights.constant = owned_constant(type == int8 ? generate_elements(weights, weight)
                                                   : generate_elements(weights, [&](int64_t index) {
                                                       return static_cast<float>(weight(index)) / 100;
                                                     }));
    const Activation activation = random_.pick({Activation::none, Activation::relu});
    const Shape shape{1, random_.between(1, 3), random_.between(1, 2), outputs};
    const bool is_dense = random_.one_in(2);
    if (!is_dense) weights.shape = {outputs, 1, 1, inputs};
    std::vector operands{builder_.input({1, shape[1], shape[2], inputs}, type), builder_.add_tensor(weights)};
    if (type == float32 && random_.one_in(2)) operands.push_back(builder_.constant({outputs}, type));
    outputs_.push_back(builder_.add_node(is_dense ? Operator(Dense{activation}) : Conv{{}, activation},
                                         operands, shape, type));
  }

  void add_front_end() {
    const int64_t bins = random_.between(1, 20), channels = random_.between(1, 9);
    const TensorId loud = builder_.input({2 * bins}, int16);
    const TensorId samples =
        step(ApplyWindow{random_.between(14, 28)}, {loud, builder_.constant({bins}, int16)}, int16);
    const TensorId bits = apply(Signal{Headroom{}}, {samples}, {}, int32);
    const TensorId shifted = step(ShiftLeft{}, {samples, bits}, int16);
    const int first = random_.below(bins / 3 + 1);
    const TensorId energies =
        apply(Signal{Energy{{first, bins - random_.below(bins / 3 + 1)}}}, {shifted}, {bins}, uint32);
    FilterBank bank{std::vector<FilterBank::Band>(channels)};
    for (FilterBank::Band& band : bank.bands) {
      band.first_bin = random_.below(bins);
      band.weights.resize(random_.between(0, bins - band.first_bin));
      for (uint16_t& weight : band.weights) weight = random_.below(1 << random_.between(1, 16));
    }
    const TensorId sums = apply(Signal{bank}, {energies}, {channels}, uint64);
    const TensorId levels = step(SquareRoot{}, {sums, bits}, uint32);
    const int extra_bits = random_.between(0, 10);
    const auto share = [&] { return static_cast<uint32_t>(random_.below(1 << 14)); };
    const EstimateNoise estimate{{share(), share()}, {share(), share()}, 14, extra_bits, random_.one_in(2)};
    const TensorId noise = step(estimate, {levels, words(channels)}, uint32);
    const TensorId rest = step(SubtractNoise{share(), 14, extra_bits}, {levels, noise}, uint32);
    const TensorId table = builder_.constant({GainControl::table_entries}, int16);
    const TensorId even = step(GainControl{random_.between(6, 40)}, {rest, noise, table}, uint32);
    const TensorId logs =
        step(ScaledLog{random_.between(0, 4), random_.pick({1U, 64U, 1600U})}, {even}, int16);
    outputs_.push_back(logs);
    // Any of these that is no output may be written over.
    for (const TensorId id : {shifted, energies, sums, levels, noise, rest, even}) {
      if (random_.one_in(3)) outputs_.push_back(id);
    }
    outputs_.push_back(
        step(SquareRoot{}, {builder_.input({channels}, uint64), builder_.input({1}, int32)}, uint32));
  }

  void add_overlaps(DType type) {
    const int64_t signals = random_.between(1, 2), frames = random_.between(1, 4);
    const int64_t stride = random_.between(1, 5), kept = random_.between(0, 9);
    std::vector inputs{builder_.input({signals, frames, stride + kept}, type)};
    if (kept > 0) inputs.push_back(builder_.input({signals, kept}, type));
    outputs_.push_back(apply(Signal{OverlapAdd{stride}}, inputs, {signals, frames * stride + kept}, type));
  }

  Graph finish() const { return builder_.finish(outputs_); }

 private:
  TensorId apply(Operator op, std::vector<TensorId> inputs, Shape shape, DType type) {
    return builder_.add_node(std::move(op), std::move(inputs), std::move(shape), type, Quantization{});
  }
  TensorId step(const SignalStep& op, const std::vector<TensorId>& inputs, DType type) {
    return apply(Signal{op}, inputs, builder_.shape(inputs[0]), type);
  }
  // As exporters write them.
  TensorId powers(TensorId pairs) {
    const Shape shape = builder_.shape(pairs);
    const TensorId squares = random_.one_in(2)
                                 ? apply(Unary{Unary::Kind::square}, {pairs}, shape, float32)
                                 : apply(Binary{Binary::Kind::mul}, {pairs, pairs}, shape, float32);
    return apply(Reduce{Reduce::Kind::sum, {3}}, {squares}, {shape.begin(), shape.end() - 1}, float32);
  }
  TensorId words(int64_t count) {
    return apply(Cast{}, {builder_.input({count}, random_.pick({uint8, int32}), Quantization{})}, {count},
                 uint32);
  }

  Random random_;
  GraphBuilder builder_;
  std::vector<TensorId> outputs_;
};

}  // namespace

Graph random_signals(uint64_t seed) {
  Signals signals(seed);
  for (const DType type : {float32, int16, int32}) signals.add_spectra(type);
  signals.add_bands(seed / 2 % 2 == 0 ? float32 : int8);
  signals.add_overlaps(seed % 3 == 0 ? float32 : int16);
  signals.add_front_end();
  return signals.finish();
}

}  // namespace snugc

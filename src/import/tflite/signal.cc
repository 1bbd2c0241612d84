// TensorFlow Lite Micro's signal library. What its operators keep to themselves between runs becomes
// variables, and those that only delay or regroup samples become slices of a history.
#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "import/tflite/custom_options.h"
#include "import/tflite/translators.h"
#include "ops/ops.h"

namespace snugc::tflite {
namespace {

// The input as [vectors, length].
TensorId input_vectors(const Call& call) {
  const Shape shape = call.shape(call.input(0));
  if (shape.empty()) fail(Fault::invalid, "its input is a scalar");
  return call.reshaped(call.input(0), {element_count(shape) / shape.back(), shape.back()});
}

// The output has the input's shape, with these in the place of its last `axes`.
void give_output(const Call& call, TensorId result, const Shape& last, size_t axes = 1) {
  Shape shape = call.shape(call.input(0));
  shape.resize(shape.size() - axes);
  shape.insert(shape.end(), last.begin(), last.end());
  call.give_output_steps_of(result);
  call.emit(Reshape{}, {result}, call.expect_output(shape));
}

// A step whose output has the shape of its first input.
void emit_step(const Call& call, SignalStep step, std::vector<TensorId> inputs) {
  const TensorId output = call.expect_output(call.shape(inputs[0]));
  call.emit(Signal{std::move(step)}, std::move(inputs), output);
}

// Of the type and quantisation of the first input.
TensorId derive(const Call& call, Operator op, const std::vector<TensorId>& inputs, Shape shape) {
  const Tensor first = call.tensor(inputs[0]);
  return call.compute(std::move(op), inputs, first.type, std::move(shape), first.quantization);
}

// These two work along the vectors of [vectors, length].
TensorId cut(const Call& call, TensorId id, int64_t first, int64_t count) {
  return derive(call, Slice{{0, first}, {1, 1}}, {id}, {call.shape(id)[0], count});
}

TensorId join(const Call& call, TensorId earlier, TensorId later) {
  const Shape shape = call.shape(earlier);
  return derive(call, Concat{1}, {earlier, later}, {shape[0], shape[1] + call.shape(later)[1]});
}

// A variable that belongs to one operation, and starts as stored zeros.
class Memory {
 public:
  Memory(const Call& call, const std::string& what, Tensor like)
      : call_(call), key_(key_of(call.file(), call.output())) {
    key_.name += " (" + what + ")";
    like.constant.reset();
    check_tensor(like);
    like.constant = filled_constant(like.size_bytes());
    call.variables().model().initial.emplace(key_, like);
    value_ = call.variables().read(key_, like);
  }

  TensorId value() const { return value_; }
  void assign(TensorId next) const { call_.variables().assign(key_, next); }

 private:
  const Call& call_;
  VariableKey key_;
  TensorId value_;
};

// So many earlier samples for each vector of `fresh`.
Memory history_for(const Call& call, TensorId fresh, int64_t count) {
  Tensor like = call.tensor(fresh);
  like.shape = {like.shape[0], count};
  return {call, "history", like};
}

// Joins the earlier samples to the fresh ones, and keeps as many of the latest for the next run.
TensorId after(const Call& call, const Memory& history, TensorId earlier, TensorId fresh) {
  const TensorId joined = join(call, earlier, fresh);
  history.assign(cut(call, joined, call.shape(fresh)[1], call.shape(earlier)[1]));
  return joined;
}

TensorId with_history(const Call& call, TensorId fresh, int64_t count) {
  if (count == 0) return fresh;
  const Memory history = history_for(call, fresh, count);
  return after(call, history, history.value(), fresh);
}

TensorId scalar(const Call& call, int64_t value) {
  return call.add_tensor(
      {"count", DType::int32, {}, {}, owned_constant(std::vector{static_cast<int32_t>(value)})});
}

TensorId truth(const Call& call) {
  return call.add_tensor({"true", DType::boolean, {}, {}, filled_constant(1, {1})});
}

TensorId with_scalar(const Call& call, Binary::Kind kind, TensorId counter, int64_t value) {
  const DType type = kind == Binary::Kind::equal ? DType::boolean : DType::int32;
  return call.compute(Binary{kind}, {counter, scalar(call, value)}, type, {});
}

// The second output of a framer or a stacker.
void give_validity(const Call& call, TensorId is_valid) { call.emit(Reshape{}, {is_valid}, call.output(1)); }

std::vector<int16_t> table(const Call& call, int index, std::string_view role) {
  const Tensor tensor = call.tensor(call.parameter(index));
  if (tensor.type != DType::int16)
    fail(Fault::invalid, "its {} are {}, not int16", role, name_of(tensor.type));
  if (!tensor.constant) fail(Fault::unsupported, "its {} are not constant", role);
  std::vector<int16_t> values = tensor.constant->elements<int16_t>();
  if (std::ranges::any_of(values, [](int16_t value) { return value < 0; }))
    fail(Fault::unsupported, "some of its {} are negative", role);
  return values;
}

}  // namespace

void translate_window(const Call& call) {
  emit_step(call, ApplyWindow{CustomOptions(call).integer("shift")}, {call.input(0), call.parameter(1)});
}

void translate_auto_scale(const Call& call) {
  call.emit(Signal{Headroom{}}, {call.input(0)}, call.output(1));
  emit_step(call, ShiftLeft{}, {call.input(0), call.output(1)});
}

void translate_real_fft(const Call& call) {
  const int64_t length = CustomOptions(call).count("fft_length");
  TensorId frames = input_vectors(call);
  const Tensor given = call.tensor(frames);
  if (given.shape[1] > length)
    fail(Fault::invalid, "its frames of {} are longer than its fft_length, {}", given.shape[1], length);
  if (given.shape[1] < length)
    frames = derive(call, Pad{{0, 0}, std::vector<uint8_t>(element_bytes(given.type))}, {frames},
                    {given.shape[0], length});
  give_output(call, derive(call, Fourier{}, {frames}, {given.shape[0], length / 2 + 1, 2}), {length + 2});
}

void translate_inverse_fft(const Call& call) {
  const int64_t length = CustomOptions(call).count("fft_length");
  const TensorId spectra = input_vectors(call);
  const Shape shape = call.shape(spectra);
  if (length % 2 != 0 || shape[1] != length + 2)
    fail(Fault::invalid, "its spectra have {} values for an fft_length of {}", shape[1], length);
  const TensorId bins = call.reshaped(spectra, {shape[0], length / 2 + 1, 2});
  give_output(call, derive(call, Fourier{.is_inverse = true}, {bins}, {shape[0], length}), {length});
}

void translate_energy(const Call& call) {
  const CustomOptions options(call);
  const TensorId output = call.infer_output({element_count(call.shape(call.input(0))) / 2});
  call.emit(Signal{Energy{{options.integer("start_index"), options.integer("end_index")}}}, {call.input(0)},
            output);
}

// The file has a stretch of bins between each two neighbouring peaks. A channel rises over one by its
// "unweights", and falls over the next by its weights.
void translate_filter_bank(const Call& call) {
  const int64_t channels = CustomOptions(call).count("num_channels");
  const std::vector<int16_t> falling = table(call, 1, "weights"), rising = table(call, 2, "unweights");
  const std::vector<int16_t> firsts = table(call, 3, "first bins"), starts = table(call, 4, "first weights");
  const std::vector<int16_t> widths = table(call, 5, "widths");
  if (std::min({std::ssize(firsts), std::ssize(starts), std::ssize(widths)}) <= channels)
    fail(Fault::invalid, "its tables are too short for {} channels", channels);
  FilterBank bank;
  for (int64_t channel = 0, total = 0; channel < channels; ++channel) {
    const auto for_each_weight = [&](const auto& use) {
      for (const int64_t stretch : {channel, channel + 1}) {
        const std::vector<int16_t>& weights = stretch == channel ? rising : falling;
        if (starts[stretch] + widths[stretch] > std::ssize(weights))
          fail(Fault::invalid, "its channel {} runs past its weights", channel);
        for (int64_t index = 0; index < widths[stretch]; ++index) {
          if (const int16_t weight = weights[starts[stretch] + index]) use(firsts[stretch] + index, weight);
        }
      }
    };
    Range bins;
    for_each_weight([&](int64_t bin, int16_t /*weight*/) { bins = hull(bins, {bin, bin + 1}); });
    total += std::max<int64_t>(bins.size(), widths[channel]);
    check_limit(held_limit, 2 * total);
    std::vector<uint16_t> band(bins.size());
    for_each_weight([&](int64_t bin, int16_t weight) { band[bin - bins.first] += weight; });
    bank.bands.push_back({bins.first, std::move(band)});
  }
  call.emit(Signal{std::move(bank)}, {call.input(0)}, call.expect_output({channels}));
}

void translate_square_root(const Call& call) {
  emit_step(call, SquareRoot{}, {call.input(0), call.input(1)});
}

void translate_spectral_subtraction(const Call& call) {
  const CustomOptions options(call);
  const auto word = [&](const char* name) { return static_cast<uint32_t>(options.integer(name)); };
  const int bits = options.integer("spectral_subtraction_bits"),
            extra_bits = options.integer("smoothing_bits");
  const EstimateNoise estimate{.even = {word("smoothing"), word("one_minus_smoothing")},
                               .odd = {word("alternate_smoothing"), word("alternate_one_minus_smoothing")},
                               .weight_bits = bits,
                               .extra_bits = extra_bits,
                               .stays_below_level = options.integer("clamping") != 0};
  const TensorId levels = call.input(0);
  const Shape shape{options.count("num_channels")};
  if (call.shape(levels) != shape)
    fail(Fault::invalid, "its input is {} for {} channels", to_text(call.shape(levels)), shape[0]);
  const Memory memory(call, "noise", {.type = DType::uint32, .shape = shape});
  const TensorId noise = call.expect_output(shape, 1);
  call.emit(Signal{estimate}, {levels, memory.value()}, noise);
  memory.assign(noise);
  emit_step(call, SubtractNoise{word("min_signal_remaining"), bits, extra_bits}, {levels, noise});
}

void translate_gain_control(const Call& call) {
  emit_step(call, GainControl{CustomOptions(call).integer("snr_shift")},
            {call.input(0), call.input(1), call.parameter(2)});
}

void translate_scaled_log(const Call& call) {
  const CustomOptions options(call);
  emit_step(call,
            ScaledLog{options.integer("input_correction_bits"),
                      static_cast<uint32_t>(options.integer("output_scale"))},
            {call.input(0)});
}

// Without a prefill, the first frame starts at the first sample, and so comes out a few steps late.
void translate_framer(const Call& call) {
  const CustomOptions options(call);
  const int64_t size = options.count("frame_size"), step = options.count("frame_step");
  const bool is_prefilled = options.integer("prefill") != 0;
  const TensorId fresh = input_vectors(call);
  const int64_t signals = call.shape(fresh)[0], samples = call.shape(fresh)[1], count = samples / step;
  if (samples % step != 0 || (is_prefilled && size < step))
    fail(Fault::invalid, "it has frames of {} in steps of {} over {} samples", size, step, samples);
  const int64_t late_steps = is_prefilled ? 0 : ceil_div(size, step) - 1;
  const TensorId joined = with_history(call, fresh, is_prefilled ? size - step : late_steps * step);
  const TensorId signal = call.reshaped(joined, {signals, 1, call.shape(joined)[1], 1});
  const Frames op{{.x = {static_cast<int>(size), static_cast<int>(step)}}};
  give_output(call, derive(call, op, {signal}, {signals, 1, count, size}), {count, size});

  if (late_steps == 0) return give_validity(call, truth(call));
  const Memory steps(call, "steps", {.type = DType::int32});
  give_validity(call, with_scalar(call, Binary::Kind::equal, steps.value(), late_steps));
  const TensorId more = with_scalar(call, Binary::Kind::add, steps.value(), std::min(count, late_steps));
  steps.assign(with_scalar(call, Binary::Kind::minimum, more, late_steps));
}

// It gives the latest frames, of which the first stands in for all before it. They are valid once the right
// context has come, and then at each step.
void translate_stacker(const Call& call) {
  const CustomOptions options(call);
  const int64_t channels = options.count("num_channels"), step = options.count("stacker_step");
  const int64_t left = options.integer("stacker_left_context"),
                right = options.integer("stacker_right_context");
  const int64_t frames = left + 1 + right;
  if (call.shape(call.input(0)) != Shape{channels} || step > frames)
    fail(Fault::invalid, "it stacks {} frames of {} in steps of {}, and its input is {}", frames, channels,
         step, to_text(call.shape(call.input(0))));
  TensorId stack = input_vectors(call);
  if (left > 0) {
    const Memory history = history_for(call, stack, (frames - 1) * channels),
                 has_begun(call, "begun", {.type = DType::boolean});
    const Shape shape{frames - 1, channels};
    const Tensor like = call.tensor(stack);
    const TensorId earlier =
        call.compute(Select{}, {has_begun.value(), call.reshaped(history.value(), shape), stack}, like.type,
                     shape, like.quantization);
    has_begun.assign(truth(call));
    stack = after(call, history, call.reshaped(earlier, {1, element_count(shape)}), stack);
  } else {
    stack = with_history(call, stack, right * channels);
  }
  give_output(call, stack, {frames * channels});

  if (right == 0 && step == 1) return give_validity(call, truth(call));
  const Memory phase(call, "phase", {.type = DType::int32});
  const TensorId is_valid = with_scalar(call, Binary::Kind::equal, phase.value(), right);
  give_validity(call, is_valid);
  const TensorId next = with_scalar(call, Binary::Kind::add, phase.value(), 1);
  phase.assign(call.compute(Select{}, {is_valid, scalar(call, right + 1 - step), next}, DType::int32, {}));
}

void translate_delay(const Call& call) {
  const TensorId fresh = input_vectors(call);
  const int64_t samples = call.shape(fresh)[1];
  give_output(call,
              cut(call, with_history(call, fresh, CustomOptions(call).integer("delay_length")), 0, samples),
              {samples});
}

void translate_overlap_add(const Call& call) {
  const int64_t step = CustomOptions(call).count("frame_step");
  const Shape shape = call.shape(call.input(0));
  if (shape.size() < 2 || step > shape.back())
    fail(Fault::invalid, "it adds frames of {} in steps of {}", to_text(shape), step);
  const int64_t length = shape.back(), count = shape[shape.size() - 2],
                signals = element_count(shape) / length / count;
  const int64_t made = count * step, kept = length - step;
  std::vector inputs{call.reshaped(call.input(0), {signals, count, length})};
  const std::optional<Memory> rest =
      kept > 0 ? std::optional(history_for(call, inputs[0], kept)) : std::nullopt;
  if (rest) inputs.push_back(rest->value());
  const TensorId sums = derive(call, Signal{OverlapAdd{step}}, inputs, {signals, made + kept});
  if (rest) rest->assign(cut(call, sums, made, kept));
  give_output(call, cut(call, sums, 0, made), {made}, 2);
}

}  // namespace snugc::tflite

#include "support/random_functions.h"

#include <cmath>
#include <functional>

#include "base/error.h"
#include "ops/elements.h"
#include "ops/scaling.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

struct Type {
  DType stored;
  bool is_quantized = false;
};

constexpr Type boolean{DType::boolean}, real{DType::float32};
constexpr std::array<Type, 9> types{{real,
                                     boolean,
                                     {DType::int8, true},
                                     {DType::int16, true},
                                     {DType::int8},
                                     {DType::uint8},
                                     {DType::int16},
                                     {DType::int32},
                                     {DType::int64}}};

class Branches {
 public:
  explicit Branches(uint64_t seed) : random_(seed), builder_(seed) {}

  // Passes over what the operator does not take.
  void add(const std::function<TensorId(Branches&)>& draw, Type type) {
    type_ = type;
    shape_.resize(random_.between(1, 4));
    for (int64_t& extent : shape_) extent = random_.between(1, 4);
    shape_.back() = random_.pick({1, 2, 3, 8, 9, 19});
    const GraphBuilder before = builder_;
    try {
      // A reader lets the result be written over an operand.
      const TensorId result = draw(*this);
      outputs_.push_back(
          builder_.concat({result, result}, static_cast<int>(builder_.shape(result).size()) - 1));
    } catch (const Error& error) {
      if (error.fault() != Fault::unsupported) throw;
      builder_ = before;
    }
  }

  Graph finish() const { return builder_.finish(outputs_); }

  TensorId binary(Binary::Kind kind) {
    const bool may_clamp = kind <= Binary::Kind::mul || kind == Binary::Kind::div;
    const Activation activation =
        may_clamp ? random_.pick({Activation::none, Activation::relu, Activation::relu_n1_to_1})
                  : Activation::none;
    std::vector<TensorId> inputs{values(shape_), operand(part_of_shape(), type_)};
    random_.shuffle(inputs);
    return apply(Binary{kind, activation}, inputs, shape_, is_comparison(kind) ? boolean : type_);
  }

  TensorId unary(Unary::Kind kind) {
    const Unary op{kind, random_.real(-2, 1),
                   random_.one_in(3) && kind == Unary::Kind::clip ? INFINITY : random_.real(0, 3)};
    if (type_.is_quantized && (kind == Unary::Kind::logistic || kind == Unary::Kind::tanh))
      return builder_.add_node(op, {values(shape_)}, shape_, type_.stored, shares());
    return apply(op, {values(shape_)}, shape_, type_);
  }

  TensorId cast(Type to) { return apply(Cast{}, {values(shape_)}, shape_, to); }

  TensorId convert(DType to, bool by_channel) {
    if (type_.is_quantized || type_.stored == DType::int64 || to == DType::int64)
      fail(Fault::unsupported, "it has no such conversion, or another type stands for it");
    const auto scales = [&](DType type) {
      Quantization result = quantization({type, type != DType::float32 && type != DType::boolean});
      if (!by_channel || result.scales.empty()) return result;
      result = {.axis = axis()};
      for (int64_t channel = 0; channel < shape_[result.axis]; ++channel) {
        result.scales.push_back(random_.real(0.01F, 1));
        result.zero_points.push_back(random_.between(0, 50));
      }
      return result;
    };
    const TensorId x = values(shape_, type_.stored, scales(type_.stored));
    const TensorId y = builder_.add_node(Convert{random_.one_in(2)}, {x}, shape_, to, scales(to));
    return builder_.add_node(Reshape{}, {y}, shape_, to, Quantization{});
  }

  TensorId softmax(bool logarithm, DType to) {
    if (to != type_.stored && (type_.stored != DType::int8 || to != DType::int16 || logarithm))
      fail(Fault::unsupported, "only int8 widens");
    const Quantization output = to != type_.stored                ? Quantization{{0x1p-16F}, INT16_MIN}
                                : logarithm && type_.is_quantized ? Quantization{{0x1p-4F}, 127}
                                                                  : shares();
    return builder_.add_node(Softmax{random_.pick({1.0F, 2.5F}), logarithm}, {values(shape_)}, shape_, to,
                             output);
  }

  TensorId normalize(Normalize::Kind kind, int parameters) {
    std::vector<TensorId> inputs{values(shape_)};
    while (parameters-- > 0) inputs.push_back(operand({shape_.back()}, type_));
    return apply(Normalize{kind, 1e-5F}, inputs, shape_, type_);
  }

  // Nothing stands for a mean.
  TensorId reduce(std::optional<Reduce::Kind> kind) {
    std::vector<int> axes;
    Shape shape = shape_;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (random_.one_in(3)) continue;
      axes.push_back(axis);
      shape[axis] = 1;
    }
    return keep(kind ? Operator(Reduce{*kind, axes}) : Mean{axes}, {values(shape_)}, shape);
  }

  TensorId extreme() {
    const ArgExtreme op{random_.one_in(2), axis(), random_.one_in(2)};
    Shape shape = shape_;
    shape[op.axis] = 1;
    return apply(op, {values(shape_)}, shape, index_type());
  }

  TensorId cumulative_sum() {
    return keep(CumulativeSum{axis(), random_.one_in(2), random_.one_in(2)}, {values(shape_)}, shape_);
  }

  TensorId select() {
    std::vector<Shape> shapes{shape_, part_of_shape(), part_of_shape()};
    random_.shuffle(shapes);
    return apply(
        Select{},
        {values(shapes[0], DType::boolean, {}), operand(shapes[1], type_), operand(shapes[2], type_)}, shape_,
        type_);
  }

  TensorId broadcast() { return keep(Broadcast{}, {values(part_of_shape())}, shape_); }

  TensorId pad(Pad::Mode mode) {
    Pad op{.mode = mode};
    Shape shape = shape_;
    for (int64_t& extent : shape)
      extent += op.before.emplace_back(random_.pick({0, 0, 1, 2, 5})) + random_.pick({0, 0, 1, 4});
    return keep(op, {values(shape_)}, shape);
  }

  TensorId gather() {
    Gather op{axis()};
    op.batch_axes = random_.between(0, op.axis);
    Shape picks(shape_.begin(), shape_.begin() + op.batch_axes), shape = shape_;
    const Shape own{random_.between(1, 4), random_.between(1, 3)};
    picks.insert(picks.end(), own.begin(), own.end());
    shape.insert(shape.erase(shape.begin() + op.axis), own.begin(), own.end());
    return keep(op, {values(shape_), indices(picks, shape_[op.axis])}, shape);
  }

  TensorId by_tuples(bool scatters) {
    const int depth = axis() + 1;
    Shape parts{random_.between(1, 3), random_.between(1, 3)};
    std::vector<TensorId> inputs{
        values(shape_),
        indices({parts[0], parts[1], depth}, *std::min_element(shape_.begin(), shape_.begin() + depth))};
    parts.insert(parts.end(), shape_.begin() + depth, shape_.end());
    if (!scatters) return keep(GatherNd{}, inputs, parts);
    inputs.push_back(operand(parts, type_));
    return keep(ScatterNd{}, inputs, shape_);
  }

  TensorId update_slice() {
    Shape block = shape_;
    for (int64_t& extent : block) extent = random_.one_in(2) ? extent : random_.between(1, extent);
    return keep(UpdateSlice{},
                {values(shape_), operand(block, type_), operand({std::ssize(block)}, index_type())}, shape_);
  }

  // Scores that were a column arrive in rows that are shorter than their vectors.
  TensorId top_k(bool has_items) {
    Shape tall = shape_, best = shape_;
    std::vector<TensorId> inputs{
        random_.one_in(2) ? values(shape_) : builder_.reshape(values({element_count(shape_), 1}), shape_)};
    best.back() = random_.between(1, best.back());
    const Tensor scores = builder_.tensor(inputs[0]);
    std::vector<Tensor> outputs{{"best", scores.type, best, scores.quantization},
                                {"indices", DType::int32, best}};
    if (has_items) {
      best.push_back(tall.emplace_back(random_.between(1, 3)));
      inputs.push_back(values(tall, random_.pick({DType::uint8, DType::int32}), {}));
      outputs.push_back({"items", builder_.tensor(inputs[1]).type, best});
    }
    return several(TopK{random_.one_in(2)}, inputs, outputs);
  }

  TensorId suppress(SuppressBoxes::Form form) {
    const int64_t batch = random_.between(1, 2), boxes = random_.between(1, 60),
                  most = random_.between(1, 40);
    const SuppressBoxes op{form,
                           {8, 9, 4, 5},
                           random_.real(-3, 1),
                           random_.real(0, 0.4F),
                           random_.between(1, 30),
                           random_.one_in(2)};
    // Finite boxes, whose corners no order of operations can change by much.
    const auto bytes = [&](const Shape& shape) { return values(shape, DType::int8, {{1.0F / 32}, 5}); };
    std::vector<TensorId> inputs{bytes({batch, boxes, random_.between(4, 5)}),
                                 values({batch, boxes, random_.between(1, 3)})};
    if (random_.one_in(2)) inputs[0] = builder_.convert(inputs[0], DType::float32);
    if (form == SuppressBoxes::Form::offsets) {
      Tensor anchors{"anchors", DType::float32, {boxes, 4}};
      anchors.constant =
          owned_constant(generate_elements(anchors, [&](int64_t) { return random_.real(0.1F, 1); }));
      inputs.push_back(builder_.add_tensor(anchors));
    }
    return several(op, inputs,
                   {{"places", DType::int32, {most, 3}},
                    {"corners", DType::float32, {most, 4}},
                    {"scores", DType::float32, {most}},
                    {"count", DType::int32}});
  }

  // So short that its sums are exact. tests/tflm has longer ones.
  TensorId fourier() {
    if (type_.stored != DType::float32) fail(Fault::unsupported, "it takes floats");
    shape_.back() = random_.pick({2, 4});
    const TensorId x = builder_.convert(values(shape_, DType::int8, {{1.0F / 32}}), DType::float32);
    Shape shape = shape_;
    shape.back() = shape.back() / 2 + 1;
    shape.push_back(2);
    return apply(Fourier{}, {x}, shape, real);
  }

  // Each step keeps its part or the carried value, by a sequence of booleans, and shows a fixed value too.
  TensorId scan() {
    const int64_t steps = random_.between(1, 7);
    Shape all = shape_;
    all.insert(all.begin(), steps);
    GraphBuilder body;
    const Quantization steps_of_all = quantization(type_);
    const auto port = [&](DType type, const Quantization& own) { return body.input(shape_, type, own); };
    const TensorId held = port(type_.stored, steps_of_all), offered = port(type_.stored, steps_of_all);
    const TensorId takes = port(DType::boolean, {}), fixed = port(DType::uint8, {});
    const TensorId next = body.add_node(Select{}, {takes, offered, held}, shape_, type_.stored, steps_of_all);
    std::vector<TensorId> results{next, random_.pick({held, next}), fixed};
    std::vector<Tensor> outputs{{"held", type_.stored, all, steps_of_all}, {"fixed", DType::uint8, all}};
    if (random_.one_in(2)) results.pop_back(), outputs.pop_back();
    return several(ScanLoop{std::make_shared<const Graph>(body.finish(results)), steps, 1, 2},
                   {values(shape_, type_.stored, steps_of_all), values(all, type_.stored, steps_of_all),
                    values(all, DType::boolean, {}), values(shape_, DType::uint8, {})},
                   outputs);
  }

 private:
  int axis() { return random_.below(std::ssize(shape_)); }
  Type index_type() { return {random_.pick({DType::int32, DType::int64})}; }

  Shape part_of_shape() {
    Shape shape = shape_;
    if (random_.one_in(3)) return shape;
    for (int64_t& extent : shape) extent = random_.pick<int64_t>({1, extent});
    return {shape.begin() + axis(), shape.end()};
  }

  Quantization quantization(Type type) {
    if (!type.is_quantized) return {};
    const float range = random_.one_in(3) ? 4 : random_.real(3, 8);
    if (type.stored == DType::int16) return {{range / 32768}};
    return {{range / 128}, random_.between(-30, 30) + (type.stored == DType::uint8 ? 128 : 0)};
  }

  // Of results between 0 and 1.
  Quantization shares() const {
    if (!type_.is_quantized) return {};
    return type_.stored == DType::int8 ? Quantization{{0x1p-8F}, -128} : Quantization{{0x1p-15F}};
  }

  Tensor filled(const Shape& shape, DType type, Quantization quantization) {
    Tensor tensor{"constant", type, shape, std::move(quantization)};
    const auto any_real = [&](int64_t) {
      if (random_.one_in(40)) return random_.pick({NAN, INFINITY, -INFINITY, -0.0F, 3e9F, -1e19F});
      return random_.one_in(3) ? static_cast<float>(random_.between(-6, 6)) / 2 : random_.real(-5, 5);
    };
    const auto any_integer = [&](int64_t) {
      const uint64_t top_bit = uint64_t{1} << (8 * element_bytes(type) - 1);
      if (type == DType::boolean) return random_.pick<uint64_t>({0, 0, 1, top_bit});
      const auto small = static_cast<uint64_t>(random_.between(-3, 4));
      return random_.pick({small, small, random_.next(), random_.next(), top_bit - random_.below(2)});
    };
    tensor.constant = owned_constant(type == DType::float32 ? generate_elements(tensor, any_real)
                                                            : generate_elements(tensor, any_integer));
    return tensor;
  }

  TensorId values(const Shape& shape, DType type, const Quantization& quantization) {
    const TensorId table = builder_.add_tensor(filled({256}, type, {}));
    return builder_.add_node(Lookup{}, {builder_.input(shape), table}, shape, type, quantization);
  }
  TensorId values(const Shape& shape) { return values(shape, type_.stored, quantization(type_)); }

  TensorId operand(const Shape& shape, Type type) {
    if (random_.one_in(3)) return builder_.add_tensor(filled(shape, type.stored, quantization(type)));
    return values(shape, type.stored, quantization(type));
  }

  // Each is within an axis of this extent, from one end or the other.
  TensorId indices(const Shape& shape, int64_t extent) {
    const bool is_constant = random_.one_in(3);
    Tensor drawn{"indices", index_type().stored, is_constant ? shape : Shape{256}};
    const int most = static_cast<int>(extent) - 1;
    drawn.constant = owned_constant(
        generate_elements(drawn, [&](int64_t) -> int64_t { return random_.between(-most - 1, most); }));
    const TensorId id = builder_.add_tensor(drawn);
    return is_constant
               ? id
               : builder_.add_node(Lookup{}, {builder_.input(shape), id}, shape, drawn.type, Quantization{});
  }

  TensorId apply(Operator op, std::vector<TensorId> inputs, Shape shape, Type type) {
    return builder_.add_node(std::move(op), std::move(inputs), std::move(shape), type.stored,
                             quantization(type));
  }

  // Returns the first output. The others are the graph's as they are.
  TensorId several(Operator op, std::vector<TensorId> inputs, const std::vector<Tensor>& outputs) {
    const std::vector<TensorId> ids = builder_.add_several(std::move(op), std::move(inputs), outputs);
    outputs_.insert(outputs_.end(), ids.begin() + 1, ids.end());
    return ids[0];
  }

  // The output is quantised as the first input is.
  TensorId keep(Operator op, const std::vector<TensorId>& inputs, Shape shape) {
    return builder_.add_node(std::move(op), inputs, std::move(shape), type_.stored,
                             builder_.tensor(inputs[0]).quantization);
  }

  Random random_;
  GraphBuilder builder_;
  std::vector<TensorId> outputs_;
  Type type_ = real;
  Shape shape_;
};

std::vector<std::function<TensorId(Branches&)>> all_draws() {
  std::vector<std::function<TensorId(Branches&)>> draws;
  const auto add = [&](auto method, auto... arguments) {
    draws.emplace_back([=](Branches& branches) { return (branches.*method)(arguments...); });
  };
  for (int kind = 0; kind <= static_cast<int>(Binary::Kind::logical_xor); ++kind)
    add(&Branches::binary, Binary::Kind{kind});
  for (int kind = 0; kind <= static_cast<int>(Unary::Kind::logical_not); ++kind)
    add(&Branches::unary, Unary::Kind{kind});
  for (const Type to : types) {
    if (to.is_quantized) continue;
    add(&Branches::cast, to);
    for (const bool by_channel : {false, true}) add(&Branches::convert, to.stored, by_channel);
  }
  for (const DType to : {DType::float32, DType::int8, DType::int16}) {
    for (const bool logarithm : {false, true}) add(&Branches::softmax, logarithm, to);
  }
  for (const int parameters : {0, 1, 2})
    add(&Branches::normalize, parameters == 1 ? Normalize::Kind::rms : Normalize::Kind::layer, parameters);
  add(&Branches::normalize, Normalize::Kind::l2, 0);
  add(&Branches::reduce, std::nullopt);
  for (int kind = 0; kind < 4; ++kind) add(&Branches::reduce, Reduce::Kind{kind});
  add(&Branches::extreme);
  add(&Branches::cumulative_sum);
  add(&Branches::select);
  add(&Branches::broadcast);
  for (int mode = 1; mode <= static_cast<int>(Pad::Mode::wrap); ++mode) add(&Branches::pad, Pad::Mode{mode});
  add(&Branches::gather);
  for (const bool scatters : {false, true}) add(&Branches::by_tuples, scatters);
  add(&Branches::update_slice);
  for (const bool has_items : {false, true}) add(&Branches::top_k, has_items);
  for (int form = 0; form < 3; ++form) add(&Branches::suppress, SuppressBoxes::Form{form});
  add(&Branches::fourier);
  add(&Branches::scan);
  return draws;
}

}  // namespace

Graph random_functions(uint64_t seed) {
  static const auto draws = all_draws();
  Branches branches(seed);
  for (size_t pair = seed % random_function_period; pair < draws.size() * types.size();
       pair += random_function_period)
    branches.add(draws[pair % draws.size()], types[pair / draws.size()]);
  return branches.finish();
}

}  // namespace snugc

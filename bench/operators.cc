// Times every operator in every type that it takes, at a small and a large size, and ranks them by their cost
// for each MAC, or else for each value of their largest tensor. On a board that is modelled cycles, and on
// this machine nanoseconds.
//
//   build/release/bench/operators [TARGET...] [TYPE...]
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "report/table.h"
#include "run/executable.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

struct Format {
  std::string name;
  DType type;
  std::optional<DType> weights;  // if it is only about those
  int32_t weights_zero_point = 0;
};

const std::vector<Format> formats = {{"int8", DType::int8},
                                     {"int16", DType::int16},
                                     {"float32", DType::float32},
                                     {"int32", DType::int32},
                                     {"int64", DType::int64},
                                     {"bool", DType::boolean},
                                     {"uint8", DType::uint8},
                                     {"hybrid", DType::float32, DType::int8},
                                     {"offset", DType::int8, DType::int8, 7}};

// One graph, in which each operator has inputs of its own.
class Catalog {
 public:
  explicit Catalog(const Format& format) : format_(format) {}

  Graph graph;
  std::vector<int64_t> units;  // for each node

  void add_size(int64_t side, int64_t channels) {
    side_ = side, channels_ = channels;
    image_ = {1, side, side, channels};
    add_layers();
    if (format_.weights) return;
    add_functions();
    add_reductions();
    add_moves();
  }

 private:
  Tensor tensor(Shape shape, std::optional<DType> type = {}, float scale = 1.0F / 32) const {
    Tensor made{"", type.value_or(format_.type), std::move(shape)};
    if (made.type == DType::int8 || made.type == DType::uint8) made.quantization = {{scale}, 5};
    if (made.type == DType::int16) made.quantization = {{scale / 256}};
    return made;
  }

  Tensor fixed(Tensor made) {
    Graph holder;
    holder.inputs = {holder.tensors.add(made)};
    made.constant = owned_constant(random_inputs(holder, graph.tensors.size())[0]);
    return made;
  }

  Tensor weights(const Shape& shape) {
    const DType type =
        format_.weights.value_or(format_.type == DType::float32 ? DType::float32 : DType::int8);
    Tensor made = tensor(shape, type, 1.0F / 512);
    made.quantization.zero_point = format_.weights_zero_point;
    made = fixed(made);
    Bytes bytes = made.constant.value().elements<uint8_t>();
    if (type == DType::int8) std::ranges::replace(bytes, 0x80, 0);
    made.constant = owned_constant(bytes);
    return made;
  }

  static Tensor indices(const Shape& shape, int32_t end) {
    std::vector<int32_t> values(element_count(shape));
    for (int32_t at = 0; at < std::ssize(values); ++at) values[at] = at * 3 % end;
    return {"", DType::int32, shape, {}, owned_constant(values)};
  }

  // What snugc refuses is left out.
  void add(const std::string& remark, Operator op, const std::vector<Tensor>& inputs,
           const std::vector<Tensor>& outputs, int64_t macs = 0) {
    Node node{remark, std::move(op)};
    int64_t values = 0;
    for (const Tensor& input : inputs) node.inputs.push_back(graph.tensors.add(input));
    for (const Tensor& output : outputs) node.outputs.push_back(graph.tensors.add(output));
    try {
      check_node(graph, node);
    } catch (const Error&) {
      return;
    }
    for (const TensorId id : node.inputs) {
      if (!graph.tensors[id].constant) graph.inputs.push_back(id);
      values = std::max(values, element_count(graph.tensors[id].shape));
    }
    graph.outputs.insert(graph.outputs.end(), node.outputs.begin(), node.outputs.end());
    macs = std::max(macs, count_macs(graph, node));
    units.push_back(macs > 0 ? macs : std::max(values, element_count(outputs[0].shape)));
    node.origins = {NodeId{graph.nodes.size()}};
    graph.nodes.add(std::move(node));
  }

  Tensor rescaled(Shape shape) const { return tensor(std::move(shape), {}, 0.053F); }

  void add_layers() {
    const int64_t n = side_, c = channels_;
    const Window same = {{3, 1, 1, 1}, {3, 1, 1, 1}}, doubling = {{2, 2}, {2, 2}};
    add("1x1", Conv{}, {tensor(image_), weights({c, 1, 1, c})}, {rescaled(image_)});
    add("3x3", Conv{same}, {tensor(image_), weights({c, 3, 3, c})}, {rescaled(image_)});
    add("3x3 of 3", Conv{same}, {tensor({1, n, n, 3}), weights({c, 3, 3, 3})}, {rescaled(image_)});
    add("3x3", DepthwiseConv{same}, {tensor(image_), weights({1, 3, 3, c})}, {rescaled(image_)});
    add("2x2", TransposedConv{doubling}, {tensor({1, n / 2, n / 2, c}), weights({c, 2, 2, c})},
        {rescaled(image_)});
    add("", Dense{}, {tensor({1, n * c}), weights({c, n * c})}, {rescaled({1, c})});
    if (format_.weights) return;
    add("", MatMul{}, {tensor({2, n, c}), tensor({2, c, n})}, {rescaled({2, n, n})});
    for (const auto& [kind, gates] :
         {std::pair(Recurrent::Kind::lstm, 4), {Recurrent::Kind::gru, 3}, {Recurrent::Kind::rnn, 1}}) {
      const bool is_float = format_.type == DType::float32;
      const Tensor bias = is_float ? weights({gates * c}) : indices({gates * c}, 100);
      std::vector inputs = {tensor({n, 1, c}), weights({gates * c, c}), weights({gates * c, c}), bias,
                            tensor({1, c})};
      std::vector outputs = {tensor({n, 1, c})};
      if (gates == 3) inputs.push_back(bias);
      if (gates == 4)
        outputs.push_back(
            inputs.emplace_back(tensor({1, c}, is_float ? DType::float32 : DType::int16, 0.125F)));
      add("", Recurrent{kind}, inputs, outputs, 2 * n * gates * c * c);
    }
    const std::optional<DType> history =
        format_.type == DType::int8 ? std::optional(DType::int16) : std::nullopt;
    add("", Svdf{},
        {tensor({1, c}), weights({c, c}), fixed(tensor({c, n}, history)), tensor({1, c * n}, history)},
        {rescaled({1, c}), tensor({1, c * n}, history)}, c * (c + n));
  }

  void add_functions() {
    using Kind = Binary::Kind;
    for (int number = 0; number <= static_cast<int>(Kind::logical_xor); ++number) {
      const auto kind = static_cast<Kind>(number);
      const Tensor output = kind >= Kind::equal                              ? tensor(image_, DType::boolean)
                            : kind == Kind::minimum || kind == Kind::maximum ? tensor(image_)
                                                                             : rescaled(image_);
      if (kind != Kind::prelu) add("", Binary{kind}, {tensor(image_), tensor(image_)}, {output});
      if (kind <= Kind::prelu && kind != Kind::sub)
        add("by channel", Binary{kind}, {tensor(image_), fixed(tensor({channels_}))}, {output});
    }
    for (int number = 0; number <= static_cast<int>(Unary::Kind::logical_not); ++number)
      add("", Unary{static_cast<Unary::Kind>(number), 0.2F, 0.5F}, {tensor(image_)}, {tensor(image_)});
    add("", Select{}, {tensor(image_, DType::boolean), tensor(image_), tensor(image_)}, {tensor(image_)});
    add("", Convert{}, {tensor(image_)}, {rescaled(image_)});
    add("", Convert{}, {tensor(image_)}, {tensor(image_, DType::float32)});
    for (const bool even : {false, true})
      add(even ? "to even" : "", Convert{even}, {tensor(image_, DType::float32)}, {tensor(image_)});
    add("to float", Cast{}, {tensor(image_)}, {tensor(image_, DType::float32)});
  }

  void add_reductions() {
    const int64_t n = side_, c = channels_;
    for (const Pool::Kind kind : {Pool::Kind::average, Pool::Kind::max, Pool::Kind::l2}) {
      add("2x2", Pool{kind, {{2, 2}, {2, 2}}}, {tensor(image_)}, {tensor({1, n / 2, n / 2, c})});
      const WindowAxis whole = {static_cast<int>(n)};
      add("whole", Pool{kind, {whole, whole}}, {tensor(image_)}, {tensor({1, 1, 1, c})});
    }
    Tensor shares = tensor(image_, {}, 1.0F / (format_.type == DType::int16 ? 128 : 256)),
           logs = tensor(image_, {}, 1.0F / 16), unit = tensor(image_, {}, 1.0F / 128);
    if (format_.type == DType::int8)
      shares.quantization.zero_point = -128, logs.quantization.zero_point = 127;
    unit.quantization.zero_point = 0;
    add("", Softmax{}, {tensor(image_)}, {shares});
    add("", Softmax{1, true}, {tensor(image_)}, {logs});
    for (const auto kind : {Normalize::Kind::layer, Normalize::Kind::rms, Normalize::Kind::l2})
      add("", Normalize{kind, 1e-5F}, {tensor(image_)}, {unit});
    add("of pixels", Mean{{1, 2}}, {tensor(image_)}, {rescaled({1, c})});
    add("of channels", Mean{{3}}, {tensor(image_)}, {rescaled({1, n, n})});
    for (const auto kind :
         {Reduce::Kind::sum, Reduce::Kind::product, Reduce::Kind::maximum, Reduce::Kind::minimum})
      add("of channels", Reduce{kind, {3}}, {tensor(image_)}, {tensor({1, n, n})});
    add("", ArgExtreme{true, 3}, {tensor(image_)}, {tensor({1, n, n}, DType::int32)});
    add("", CumulativeSum{3}, {tensor(image_)}, {tensor(image_)});
  }

  void add_moves() {
    const int64_t n = side_, c = channels_;
    const Tensor image = tensor(image_), half = tensor({1, n / 2, n / 2, c});
    for (const auto kind : {Resize::Kind::nearest, Resize::Kind::bilinear})
      add("", Resize{kind}, {half}, {image});
    add("to planes", Transpose{{0, 3, 1, 2}}, {image}, {tensor({1, c, n, n})});
    add("of pixels", Transpose{{0, 2, 1, 3}}, {image}, {image});
    add("of channels", Slice{{0, 0, 0, 1}, {1, 1, 1, 1}}, {image}, {tensor({1, n, n, c / 2})});
    add("strided", Slice{{0, 0, 0, 0}, {1, 1, 1, 2}}, {image}, {tensor({1, n, n, c / 2})});
    add("", Broadcast{}, {tensor({1, n, n, 1})}, {image});
    const Bytes fill(element_bytes(format_.type));
    add("", Pad{{0, 1, 1, 0}, fill}, {image}, {tensor({1, n + 2, n + 2, c})});
    add("reflected", Pad{{0, 1, 1, 0}, {}, Pad::Mode::reflect}, {image}, {tensor({1, n + 2, n + 2, c})});
    add("of channels", Concat{3}, {tensor({1, n, n, c / 2}), tensor({1, n, n, c / 2})}, {image});
    add("of channels", Gather{3}, {image, indices({c}, static_cast<int32_t>(c))}, {image});
    const Tensor matrix = tensor({n * n, c}), rows = indices({n * n, 1}, static_cast<int32_t>(n * n));
    add("", GatherNd{}, {matrix, rows}, {matrix});
    add("", ScatterNd{}, {matrix, indices({n, 1}, static_cast<int32_t>(n * n)), tensor({n, c})}, {matrix});
    add("", UpdateSlice{}, {image, half, indices({4}, 1)}, {image});
  }

  Format format_;
  int64_t side_ = 0, channels_ = 0;
  Shape image_;
};

struct Timing {
  std::string name, kernel;
  double small = 0, large = 0;
};

void add_timings(const Target& target, const Format& format, std::vector<Timing>& timings) {
  Catalog catalog(format);
  catalog.add_size(4, 8);
  const int count = catalog.graph.nodes.size();
  catalog.add_size(12, 32);
  if (count == 0) return;
  const Compilation model = compile(
      catalog.graph, {.target = target, .planning = {.goal = PlanOptions::Goal::speed, .cascades = false}});
  const bool on_board = target.cpu->board.has_value();
  const std::vector<RunResult> runs =
      Executable(model, {.profile = true, .meter = true})
          .run_each(std::vector(on_board ? 1 : 10, random_inputs(catalog.graph, 1)));
  const size_t first = timings.size();
  for (const NodeId id : IdRange<NodeId>{count}) {
    const Node& node = catalog.graph.nodes[id];
    timings.push_back({fmt::format("{} {} {}", format.name, type_name(catalog.graph, node), node.name)});
  }
  for (size_t index = 0; index < runs[0].profile.size(); ++index) {
    const TaskCost& cost = runs[0].profile[index];
    int64_t time = on_board ? cost.cycles : cost.time;
    for (const RunResult& run : runs) time = on_board ? time : std::min(time, run.profile[index].time);
    const int op = principal_operator(model.module(), model.program.tasks[cost.task]);
    Timing& timing = timings[first + op % count];
    (op < count ? timing.small : timing.large) +=
        static_cast<double>(time) / static_cast<double>(catalog.units[op]);
    if (timing.kernel.empty()) timing.kernel = kernel_of(model.program, model.plan, cost.task)->name;
  }
}

}  // namespace
}  // namespace snugc

int main(int count, char** words) try {
  using namespace snugc;
  std::vector<Format> chosen;
  std::vector<std::string> targets;
  for (const std::string word : std::span(words + 1, count - 1)) {
    const auto format = std::ranges::find(formats, word, &Format::name);
    format != formats.end() ? chosen.push_back(*format) : targets.push_back(word);
  }
  if (targets.empty()) targets = {"cortex-m4", "cortex-m55", "host"};
  for (const std::string& name : targets) {
    std::vector<Timing> timings;
    for (const Format& format : chosen.empty() ? formats : chosen)
      add_timings(find_target(name), format, timings);
    std::ranges::stable_sort(timings, std::greater(), &Timing::large);
    std::vector<std::vector<std::string>> rows = {{name, "large", "small", "kernel"}};
    for (const Timing& timing : timings)
      rows.push_back({timing.name, fmt::format("{:.2f}", timing.large), fmt::format("{:.2f}", timing.small),
                      timing.kernel});
    fmt::print("{}\n", headed_table("lrrl", rows));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

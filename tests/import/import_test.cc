#include "import/import.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "import/tflite/tflite.h"
#include "model_writer.h"
#include "ops/interpreter.h"
#include "simplify/simplify.h"
#include "support/faults.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

namespace schema = tflite::schema;
using enum schema::Builtin;
using schema::ElementType::FLOAT32, schema::ElementType::INT8, schema::ElementType::INT32,
    schema::ElementType::INT64, schema::ElementType::STRING;
using testing::ElementsAre;

// From the heap and not from a file, so that AddressSanitizer sees a read past the end.
Graph import_bytes(const Bytes& bytes) {
  const auto owner = std::make_shared<const Bytes>(bytes);
  return tflite::import({*owner, owner});
}

testing::AssertionResult is_refused(Fault fault, std::string_view text, ModelWriter& m,
                                    const std::vector<int32_t>& outputs) {
  return fails_with(fault, text, [&] { import_bytes(m.bytes(outputs)); });
}

// Reshapes 1x2x3x2 to 1x12, as Keras does when the batch is free.
int flatten(ModelWriter& m, int x) {
  const int shape = m.apply(SHAPE, {x}, {{4}, INT32});
  const int batch =
      m.apply(STRIDED_SLICE, {shape, m.integers({0}), m.integers({1}), m.integers({1})}, {{}, INT32});
  m.options(schema::CreateStridedSliceOptions(m.builder, 0, 0, 0, 0, 1));
  const int rest = m.apply(GATHER, {shape, m.integers({1, 2, 3})}, {{3}, INT32});
  const int count = m.apply(REDUCE_PROD, {rest, m.integers({0})}, {{}, INT32});
  return m.apply(RESHAPE, {x, m.apply(PACK, {batch, count}, {{2}, INT32})},
                 {.shape = {1, 12}, .name = "flat"});
}

Bytes varied_model() {
  ModelWriter m;
  int x = m.apply(QUANTIZE, {m.input({{1, 2, 3, 3}, FLOAT32})}, {{1, 2, 3, 3}});
  x = m.apply(TRANSPOSE, {x, m.integers({0, 2, 3, 1})}, {{1, 3, 3, 2}});
  x = m.apply(PAD, {x, m.integers({0, 0, 1, 0, 0, 1, 0, 0})}, {{1, 4, 4, 2}});
  const int weights = m.tensor({.shape = {2, 2, 2, 2}, .data = Bytes(16, 3), .scales = {0.1F, -0.2F}});
  x = m.apply(CONV_2D, {x, weights, m.integers({5, -5})}, {{1, 2, 2, 2}});
  m.options(schema::CreateConvOptions(m.builder, schema::Padding::VALID, 2, 2, schema::Fused::RELU6));
  x = m.apply(RESIZE_BILINEAR, {x, m.integers({4, 3})}, {{1, 4, 3, 2}});
  x = m.apply(AVERAGE_POOL_2D, {x}, {{1, 4, 3, 2}});
  m.options(schema::CreatePoolOptions(m.builder, schema::Padding::SAME, 1, 1, 2, 2));
  const int top = m.apply(SPLIT_V, {x, m.integers({2, -1}), m.integers({1})}, {{1, 2, 3, 2}});
  m.operations.back().outputs.push_back(x = m.tensor({{1, 2, 3, 2}}));
  x = m.apply(ADD, {x, m.apply(MEAN, {top, m.integers({1, -2})}, {{2}})}, {{1, 2, 3, 2}});
  x = m.apply(FULLY_CONNECTED, {flatten(m, x), m.tensor({{2, 12}, INT8, Bytes(24, 1)}), -1}, {{1, 2}});
  x = m.apply(SOFTMAX, {x}, {.shape = {1, 2}, .scales = {1.0F / 256}, .zero_points = {-128}});
  m.options(schema::CreateSoftmaxOptions(m.builder, 1));
  for (ModelWriter::TensorEntry& tensor : m.tensors) tensor.free_shape.assign(tensor.shape.size(), -1);
  return m.bytes({x});
}

TEST(Import, FoldsShapeArithmeticAndNamesNodes) {
  ModelWriter m;
  const int x = m.input({.shape = {1, 2, 3, 2}, .name = "a\nb"});
  const int weights =
      m.apply(TRANSPOSE, {m.tensor({{12, 2}, INT8, Bytes(24, 1)}), m.integers({1, 0})}, {{2, 12}});
  const int y = m.apply(FULLY_CONNECTED, {flatten(m, x), weights}, {{1, 2}});
  EXPECT_EQ(to_text(import_bytes(m.bytes({y}))),
            "input %0 int8 1x2x3x2 scale=0.5 zero=0 'a\\x0ab'\n"
            "%14 = reshape(%0) -> int8 1x12 scale=0.5 zero=0 'flat' from 0\n"
            "const %3 int8 2x12 scale=0.5 zero=0 = transpose(file)\n"
            "%15 = dense(%14, %3) -> int8 1x2 scale=0.5 zero=0 'FULLY_CONNECTED_7' from 1\n"
            "output %15\n");
}

TEST(Import, WorksOutIntegerArithmetic) {
  ModelWriter m;
  const int shape = m.apply(SHAPE, {m.input({{2, 3, 5}})}, {{3}, INT32});
  int y = m.apply(MUL, {shape, m.integers({10})}, {{3}, INT32});
  y = m.apply(SUB, {m.apply(ADD, {y, shape}, {{3}, INT32}), m.integers({1, 2, 3})}, {{3}, INT32});
  const int product = m.apply(
      REDUCE_PROD, {m.apply(GATHER, {y, m.integers({2, 0})}, {{2}, INT32}), m.integers({0})}, {{1}, INT32});
  y = m.apply(CAST, {m.apply(CONCATENATION, {y, product}, {{4}, INT32})}, {{4}, INT64});
  const Graph graph = simplify(import_bytes(m.bytes({y})));
  EXPECT_TRUE(graph.nodes.empty());
  EXPECT_THAT(owned_constant(interpret(graph, {Bytes(30)})[0]).elements<int64_t>(),
              ElementsAre(21, 31, 52, 52 * 21));
}

TEST(Import, DropsWhatNoOutputNeeds) {
  ModelWriter m;
  const int x = m.input({{4}});
  m.apply(CUSTOM, {m.apply(TOPK_V2, {x}, {{-1}, STRING})}, {{4}});
  const int shape = m.apply(SHAPE, {m.apply(SIN, {x}, {{2, 2}})}, {{2}, INT32});
  EXPECT_EQ(import_bytes(m.bytes({m.apply(RESHAPE, {x, shape}, {{2, 2}})})).nodes.size(), 1);
}

TEST(Import, ListsEverythingUnsupportedAtOnce) {
  ModelWriter m;
  const int x = m.input({{1, 2}}), order = m.input({{2}, INT32});
  const int custom = m.apply(CUSTOM, {x}, {.shape = {1, 2}, .name = "mine"});
  m.operations.back().custom_name = "Odd\x1b";
  const std::vector<int32_t> outputs{
      m.apply(UNIQUE, {m.apply(RELU, {custom}, {{1, 2}})}, {{1, 2}}),
      m.apply(TANH, {m.input({{2}, INT32})}, {{2}, INT32}),
      m.apply(TRANSPOSE, {x, order}, {{2, 1}}),
      m.apply(FULLY_CONNECTED, {x, m.tensor({{2, 2}, schema::ElementType::COMPLEX64, {1}, "w"})}, {{1, 2}}),
      m.apply(FULLY_CONNECTED, {x, m.tensor({{2, 2}, schema::ElementType::INT2, {1}, "w2"})}, {{1, 2}}),
      m.apply(FULLY_CONNECTED, {x, x, m.input({{1}, INT32})}, {{1, 1}}),
      m.apply(UNIDIRECTIONAL_SEQUENCE_LSTM, {x}, {{1, 2}}),
      m.apply(schema::Builtin{999}, {x}, {{1}}),
  };
  EXPECT_TRUE(is_refused(
      Fault::unsupported,
      "9 parts of the model are unsupported:\n"
      "  operator 0, custom 'Odd\\x1b' 'mine': snugc has no such operator; with --custom-ops, you supply it\n"
      "  operator 2, UNIQUE: snugc has no such operator\n"
      "  operator 3, TANH: it does not take int32\n"
      "  operator 4, TRANSPOSE: its order of axes is not constant\n"
      "  operator 5, FULLY_CONNECTED: it takes or gives complex numbers\n"
      "  operator 6, FULLY_CONNECTED: tensor 'w2' has the type INT2\n"
      "  operator 7, FULLY_CONNECTED: its bias is not constant\n"
      "  operator 8, UNIDIRECTIONAL_SEQUENCE_LSTM: it couples its input and forget gates (CIFG)\n"
      "  operator 9, builtin 999: snugc has no such operator",
      m, outputs));
}

TEST(Import, RefusesASparseTensorWithoutLevels) {
  ModelWriter m;
  const int weights = m.tensor({.shape = {2, 2}, .data = {1}, .name = "w", .is_sparse = true});
  const int y = m.apply(FULLY_CONNECTED, {m.input({{1, 2}}), weights}, {{1, 2}});
  EXPECT_TRUE(is_refused(Fault::invalid, "the sparse tensor 'w' does not describe 2x2", m, {y}));
}

TEST(Import, InfersAShapeThatOnlyShapeReads) {
  ModelWriter m;
  const int x = m.input({{6}});
  const ModelWriter::TensorEntry lost{.shape = {1, 1}, .free_shape = {-1, -1}};
  const int shape = m.apply(SHAPE, {m.apply(RESHAPE, {x, m.integers({2, -1})}, lost)}, {{2}, INT32});
  const Graph graph = import_bytes(m.bytes({m.apply(RESHAPE, {x, shape}, lost)}));
  EXPECT_EQ(graph.nodes.size(), 1);
  EXPECT_THAT(graph.tensors[graph.outputs[0]].shape, ElementsAre(2, 3));
}

TEST(Import, BlamesTheRefusalThatLeftAShapeUnknown) {
  ModelWriter m;
  const int unique = m.apply(UNIQUE, {m.input({{8}})}, {.shape = {1}, .free_shape = {-1}});
  const int y = m.apply(RESHAPE, {unique, m.integers({2, 3})}, {{2, 3}});
  EXPECT_TRUE(
      is_refused(Fault::unsupported, "one part of the model is unsupported:\n  operator 0, UNIQUE", m, {y}));
}

TEST(Import, MakesWeightScalesPositive) {
  const auto dense = [](uint8_t weight) {
    ModelWriter m;
    const int weights = m.tensor({.shape = {3, 1}, .data = {3, weight, 3}, .scales = {1, -1, 0}});
    return m.bytes({m.apply(FULLY_CONNECTED, {m.input({{1, 1}}), weights, m.integers({1, 2, 3})}, {{1, 3}})});
  };
  EXPECT_THAT(interpret(import_bytes(dense(4)), {{10}})[0], ElementsAre(31, 256 - 42, 0));
  EXPECT_TRUE(fails_with(Fault::unsupported, "is -128", [&] { import_bytes(dense(0x80)); }));
}

TEST(Import, AllowsAScaleOfZeroOnConstantsAlone) {
  const auto sum = [](bool constant) {
    ModelWriter m;
    const int zeros = constant ? m.tensor({.shape = {1}, .data = {9}, .scales = {0}})
                               : m.input({.shape = {1}, .scales = {0}});
    return m.bytes({m.apply(ADD, {m.input({{1}}), zeros}, {{1}})});
  };
  EXPECT_THAT(interpret(import_bytes(sum(true)), {{10}})[0], ElementsAre(10));
  EXPECT_TRUE(fails_with(Fault::invalid, "has the scale 0", [&] { import_bytes(sum(false)); }));
}

TEST(Import, FindsBuffersAfterTheFlatBuffer) {
  ModelWriter m;
  Bytes bytes = m.bytes({m.tensor({.shape = {3}, .data = Bytes(3), .data_offset = 1000})});
  bytes.resize(1002, 7);
  EXPECT_TRUE(fails_with(Fault::invalid, "truncated", [&] { import_bytes(bytes); }));
  bytes.push_back(8);
  EXPECT_THAT(interpret(import_bytes(bytes), {})[0], ElementsAre(7, 7, 8));
}

TEST(Import, RefusesBrokenStructure) {
  const auto is_invalid = [](std::string_view text, const std::function<void(ModelWriter&)>& spoil) {
    ModelWriter m;
    const int y = m.apply(RELU, {m.apply(RELU, {m.input({{2}})}, {.shape = {2}, .name = "middle"})}, {{2}});
    spoil(m);
    return is_refused(Fault::invalid, text, m, {y});
  };
  EXPECT_TRUE(is_invalid("tensor 3, but has 3", [](auto& m) { m.operations[0].inputs = {3}; }));
  EXPECT_TRUE(is_invalid("tensor -1", [](auto& m) { m.operations[0].outputs = {-1}; }));
  EXPECT_TRUE(is_invalid("operator 0, RELU 'middle': its input 0 is missing",
                         [](auto& m) { m.operations[0].inputs = {-1}; }));
  EXPECT_TRUE(is_invalid("'middle' is written twice", [](auto& m) { m.inputs.push_back(1); }));
  EXPECT_TRUE(
      is_invalid("read before it is written", [](auto& m) { std::swap(m.operations[0], m.operations[1]); }));
  EXPECT_TRUE(is_invalid("read before it is written", [](auto& m) { m.operations[0].inputs = {1}; }));
  EXPECT_TRUE(is_invalid("nothing writes it", [](auto& m) { m.inputs.clear(); }));
  EXPECT_TRUE(is_invalid("output 0: tensor", [](auto& m) { m.operations.pop_back(); }));
  EXPECT_TRUE(
      is_invalid("2 outputs, not one", [](auto& m) { m.operations[1].outputs.push_back(m.tensor({{2}})); }));
  EXPECT_TRUE(is_invalid("both a constant and written", [](auto& m) { m.tensors[1].data = {1, 2}; }));
  EXPECT_TRUE(is_invalid("needs 2 bytes of data and has 1", [](auto& m) {
    m.inputs.clear();
    m.tensors[0].data = {1};
  }));
}

TEST(Import, NamesTheFileAndWhatItLooksLike) {
  const TemporaryDirectory directory;
  const auto path = directory.path() / "m.tflite";
  const auto is_invalid = [&](std::string_view text, std::string_view content) {
    write_file(path, content);
    return fails_with(Fault::invalid, fmt::format("{}: {}", path.string(), text),
                      [&] { import_model(path); });
  };
  EXPECT_TRUE(fails_with(Fault::invalid, "m.tflite: No such file", [&] { import_model(path); }));
  EXPECT_TRUE(is_invalid("the file is empty", ""));
  EXPECT_TRUE(is_invalid("too short", "\x1c\x01"));
  EXPECT_TRUE(is_invalid("the ONNX model has 0 graphs", "\x08\x07\x12\x07pytorch"));
  EXPECT_TRUE(is_invalid("not a TFLite or ONNX model; it looks like a Keras HDF5", "\x89HDF\r\n\x1a\n"));
  EXPECT_TRUE(is_invalid("not a TFLite or ONNX model; it looks like text", "<html>\n"));
  EXPECT_TRUE(is_invalid("not a TFLite or ONNX model; it lacks", std::string(64, '\xfe')));
  const Bytes model = varied_model();
  EXPECT_TRUE(is_invalid("the TFLite model is truncated", std::string(model.begin(), model.begin() + 900)));
}

// Returns whether the model was accepted, in which case it also ran.
bool imports_or_is_refused(const Bytes& bytes) {
  Graph graph;
  try {
    graph = import_bytes(bytes);
  } catch (const Error& error) {
    EXPECT_NE(error.fault(), Fault::internal) << error.what();
    return false;
  }
  if (std::ranges::all_of(graph.tensors,
                          [](const Tensor& tensor) { return tensor.size_bytes() < 1 << 16; })) {
    const std::vector<Bytes> inputs = random_inputs(graph, 1);
    EXPECT_EQ(interpret(simplify(graph), inputs), interpret(graph, inputs));
  }
  return true;
}

TEST(Import, RefusesEveryTruncation) {
  const Bytes model = varied_model();
  ASSERT_TRUE(imports_or_is_refused(model));
  for (auto end = model.begin(); end != model.end(); ++end)
    ASSERT_FALSE(imports_or_is_refused({model.begin(), end})) << end - model.begin();
}

TEST(Import, SurvivesDamageToAnyByte) {
  const Bytes model = varied_model();
  size_t accepted = 0;
  for (size_t offset = 0; offset < model.size(); ++offset) {
    for (const uint8_t flip : {0x01, 0x04, 0x7f, 0xff}) {
      SCOPED_TRACE(testing::Message() << "offset " << offset << ", flip " << int{flip});
      Bytes damaged = model;
      damaged[offset] ^= flip;
      accepted += imports_or_is_refused(damaged) ? 1 : 0;
    }
  }
  EXPECT_GT(accepted, 0U);
  EXPECT_LT(accepted, 2 * model.size());
}

}  // namespace
}  // namespace snugc

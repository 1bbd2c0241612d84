// Each way of saving memory, on a graph small enough to count its bytes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "measure.h"
#include "support/graph_builder.h"
#include "support/networks.h"

namespace snugc {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr LayerOptions three_by_three = {.size = {3, 3}};

TEST(Cascade, HoldsThreeRowsForAThreeRowWindow) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 40, 10, 1}), 20);
  const Graph graph = b.finish({b.mean(b.conv(wide, 1, three_by_three), {1, 2})});
  // Three wide rows, one narrow row, and the running sum.
  EXPECT_EQ(row_wise_live_bytes(graph, {.lowering = streamed}), 3 * 200 + 10 + 4);
  EXPECT_EQ(report_for(graph).layerwise_bytes, 400 + 8000);
}

TEST(Cascade, CrossesManyParallelBranches) {
  GraphBuilder b;
  const TensorId x = b.input({1, 32, 4, 1});
  std::vector<TensorId> branches(200);
  for (TensorId& branch : branches) branch = b.slice(x, {0, 0, 1, 0}, {1, 32, 2, 1});
  // A row of the input, one of each branch and of their concatenation, and the sums.
  EXPECT_LE(row_wise_live_bytes(b.finish({b.mean(b.concat(branches, 3), {1, 2})}), {.lowering = streamed}),
            4 + 2 * 400 + 200 * 4);
}

TEST(Cascade, ReclaimsAContiguousInputForItsOutput) {
  const Report report = report_for(convolution_chain({1, 50, 8, 4}, 1));
  // The output runs two rows ahead of the input that it replaces.
  EXPECT_EQ(report.memories[0].live_peak_bytes, 52 * 32);
  EXPECT_LE(arena_bytes(report), 53 * 32);
  EXPECT_EQ(report.layerwise_bytes, 100 * 32);
}

TEST(Cascade, ReclaimsAPlanarInputPlaneByPlane) {
  GraphBuilder b;
  const TensorId image = b.transpose(b.input({1, 3, 32, 16}), {0, 2, 3, 1});
  const Graph graph = b.finish({b.unary(Unary::Kind::tanh, b.conv(image, 1))});
  EXPECT_EQ(row_wise_live_bytes(graph), 3 * 32 * 16 + 3 * 16);
  EXPECT_EQ(report_for(graph, {.lowering = streamed}).inputs[0].row_axis, 2);
}

TEST(Cascade, HoldsASkipConnectionForAFewRows) {
  GraphBuilder b;
  const TensorId x = b.input({1, 60, 8, 4});
  const Graph graph =
      b.finish({b.mean(b.add(x, b.conv(b.conv(x, 4, three_by_three), 4, three_by_three)), {1, 2})});
  // Three rows of x, three between the convolutions, one that the add overwrites, and four sums.
  EXPECT_EQ(row_wise_live_bytes(graph, {.lowering = streamed}), 7 * 32 + 16);
}

TEST(Cascade, AccumulatesADenseLayerAfterAFlatten) {
  GraphBuilder b;
  const TensorId features = b.conv(b.input({1, 30, 4, 1}), 25);
  const Graph graph = b.finish({b.dense(b.reshape(features, {1, 3000}), 3)});
  EXPECT_EQ(row_wise_live_bytes(graph, {.lowering = streamed}), 4 + 100 + 3 * 4);
}

TEST(Cascade, StreamsAFlatSignalInTheRowsOfItsFirstReader) {
  GraphBuilder b;
  const TensorId frames =
      b.reshape(b.convert(b.input({1, 1960}, DType::float32), DType::int8), {1, 49, 40, 1});
  const Report report = report_for(b.finish({b.conv(frames, 1, three_by_three)}), {.lowering = streamed});
  EXPECT_EQ(report.inputs[0].rows, 49);
  EXPECT_EQ(report.inputs[0].row_axis, 1);
}

TEST(Cascade, KeepsTablesShortOnALongSignal) {
  GraphBuilder b;
  const TensorId filtered = b.conv(b.input({1, 1, 40000, 1}), 2, {.size = {1, 5}});
  const Report report = report_for(b.finish({b.mean(filtered, {1, 2})}), {.lowering = streamed});
  EXPECT_LT(report.footprint.table_bytes, 16 << 10);
  EXPECT_LT(arena_bytes(report), 1 << 10);
}

TEST(Cascade, PlansAProgramOfSeveralSections) {
  const Report report = report_for(convolution_chain({1, 6, 4, 4}, 450));
  EXPECT_EQ(report.memories[0].live_peak_bytes, 8 * 16);
  EXPECT_EQ(report.executed_macs, report.macs);
}

TEST(Savings, WritingInPlace) {
  GraphBuilder b;
  const Graph graph = b.finish({b.mean(b.unary(Unary::Kind::tanh, b.input({1, 8, 100, 1})), {1, 2})});
  EXPECT_EQ(row_wise_live_bytes(graph, {.lowering = streamed}), 100 + 4);
  EXPECT_EQ(row_wise_live_bytes(graph, {.lowering = streamed, .planning = {.in_place = false}}), 200 + 4);
}

TEST(Savings, Reordering) {
  // The file widens both branches before it narrows either, and each must be whole to be turned.
  GraphBuilder b;
  const TensorId x = b.input({1, 1, 1, 4});
  const TensorId left = b.conv(x, 500);
  const TensorId right = b.conv(x, 500);
  const TensorId narrow_left = b.conv(left, 4);
  const TensorId narrow_right = b.conv(right, 4);
  const Graph graph = b.finish({narrow_left, narrow_right, b.conv(left, 2), b.conv(right, 2)});
  EXPECT_LT(row_wise_live_bytes(graph), 520);
  EXPECT_GT(row_wise_live_bytes(graph, {.planning = {.reorder = false}}), 1000);
}

TEST(Savings, Fusion) {
  const Graph graph = mobile_network(96);
  const Report fused = report_for(graph, {.lowering = streamed});
  const Report plain = report_for(graph, {.lowering = {.stream_inputs = true, .fuse = false}});
  EXPECT_LT(arena_bytes(fused), arena_bytes(plain) * 85 / 100);
  EXPECT_EQ(fused.executed_macs, fused.macs);
}

TEST(Savings, RecomputingAnExpansion) {
  const Graph graph = mobile_network(96);
  const FrontierPoint recomputed = leanest(graph, {.lowering = streamed});
  const FrontierPoint exact = leanest(graph, {.lowering = {.stream_inputs = true, .recompute = false}});
  EXPECT_LT(recomputed.arena_bytes, exact.arena_bytes * 80 / 100);
  EXPECT_GT(recomputed.executed_macs, exact.executed_macs);
}

TEST(Savings, RemakingWhatAGateWaitsFor) {
  GraphBuilder b;
  const TensorId wide = b.conv(b.input({1, 32, 4, 1}), 16, three_by_three);
  const TensorId gate = b.unary(Unary::Kind::logistic, b.mean(wide, {1, 2}));
  const Graph graph = b.finish({b.mean(b.binary(Binary::Kind::mul, wide, gate), {1, 2})});
  const Report held = report_for(graph);
  EXPECT_GE(arena_bytes(held), 32 * 4 * 16);
  EXPECT_THAT(held.peak.advice, Contains(HasSubstr("waits for operator 3 (mul)")));
  const Report remade = report_for(graph, {.planning = {.budget_bytes = 300}});
  EXPECT_EQ(remade.executed_macs, 2 * remade.macs);
}

TEST(Savings, ColumnTiles) {
  GraphBuilder b;
  TensorId x = b.input({1, 16, 400, 1});
  for (int layer = 0; layer < 3; ++layer) x = b.depthwise(x, {.size = {5, 3}}, layer == 0 ? 8 : 1);
  const Graph graph = b.finish({b.conv(b.pool(Pool::Kind::max, x, {.size = {4, 4}, .stride = {4, 4}}), 1)});
  const PlanOptions external = {.external_io = true};
  EXPECT_LT(leanest(graph, {.planning = external}).arena_bytes,
            leanest(graph, {.lowering = {.column_tiles = false}, .planning = external}).arena_bytes / 2);
}

TEST(Account, ATensorThatOnlyWaitsIsNonLocal) {
  GraphBuilder b;
  const TensorId x = b.input({1, 8, 8, 4});
  const TensorId inner = b.conv(b.conv(b.conv(x, 2), 2), 4);
  const Report report = report_for(b.finish({b.add(x, inner)}), {.planning = {.cascades = false}});
  ASSERT_EQ(report.cascades.size(), 4U);
  EXPECT_EQ(report.cascades[0].own_bytes[0], 256 + 128);
  EXPECT_EQ(report.cascades[0].non_local_bytes[0], 0);
  EXPECT_EQ(report.cascades[1].own_bytes[0], 128 + 128);
  EXPECT_EQ(report.cascades[1].non_local_bytes[0], 256);
}

TEST(Account, SaysWhichOperatorNeedsAWholeTensor) {
  GraphBuilder b;
  const TensorId turned = b.transpose(b.conv(b.input({1, 20, 20, 1}), 8), {0, 2, 1, 3});
  const Report report =
      report_for(b.finish({b.mean(b.conv(turned, 8, three_by_three), {1, 2})}), {.lowering = streamed});
  EXPECT_THAT(report.peak.advice, Contains(HasSubstr("operator 1 (transpose) needs its last row first")));
}

TEST(Account, ShowsWhatInputsAndOutputsCost) {
  const Graph graph = convolution_chain({1, 50, 8, 4}, 1);
  const Report preserved = report_for(graph, {.planning = {.preserve_inputs = true}});
  EXPECT_EQ(arena_bytes(preserved), 100 * 32);
  EXPECT_EQ(preserved.io_cost.value().least_bytes_with, 100 * 32);
  EXPECT_EQ(preserved.io_cost.value().least_bytes_without, 52 * 32);

  const Report external = report_for(graph, {.planning = {.external_io = true}});
  EXPECT_EQ(arena_bytes(external), 0);
  EXPECT_EQ(external.io_cost.value().external_bytes, 100 * 32);
}

}  // namespace
}  // namespace snugc

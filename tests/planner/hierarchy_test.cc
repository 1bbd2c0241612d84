#include <gtest/gtest.h>

#include <algorithm>

#include "measure.h"
#include "support/faults.h"
#include "support/graph_builder.h"
#include "support/networks.h"

namespace snugc {
namespace {

const MemorySpec slow_flash = {"flash", true, {}, 0.25, 64};

CompileOptions dedicated(int64_t sram_bytes, std::optional<int64_t> psram_bytes = {}) {
  CompileOptions options{.target = find_target("cortex-m55"), .planning = {.goal = PlanOptions::Goal::speed}};
  options.target.hierarchy.memories = {
      {"sram", false, sram_bytes, 8}, {"psram", false, psram_bytes, 0.5, 40, 40}, slow_flash};
  return options;
}

// The result of operator 1 is read by operator 2, and again at the end. Each transpose needs every row.
struct Skip {
  static constexpr int64_t bytes = int64_t{24} * 24 * 16;
  Graph graph;

  Skip() {
    GraphBuilder b;
    const TensorId skip = b.transpose(b.conv(b.input({1, 24, 24, 1}), 16), {0, 2, 1, 3});
    TensorId x = b.transpose(b.conv(b.conv(skip, 32, {.size = {3, 3}}), 2, {.size = {3, 3}}), {0, 2, 1, 3});
    x = b.transpose(b.conv(b.conv(x, 32, {.size = {3, 3}}), 2, {.size = {3, 3}}), {0, 2, 1, 3});
    graph = b.finish({b.mean(b.add(b.conv(x, 16), skip), {1, 2})});
  }
};

const CascadeReport& cascade_of(const Report& report, int operator_index) {
  return report.cascades.at(report.operators.at(operator_index).cascade.value());
}

Report layerwise_report(const Graph& graph, CompileOptions options) {
  options.planning.cascades = false;
  return report_for(graph, options);
}

TEST(Hierarchy, ASkipBesideACascadeIsNonLocalAndNotZero) {
  const Report report = layerwise_report(Skip().graph, {});
  const CascadeReport& beside = cascade_of(report, 5);
  EXPECT_EQ(beside.non_local_bytes, std::vector{Skip::bytes});
  EXPECT_GE(beside.own_bytes[0], 24 * 24 * (2 + 32));
  EXPECT_LT(beside.own_bytes[0], 24 * 24 * (2 + 32) + Skip::bytes);
}

TEST(Hierarchy, OwnAndNonLocalBytesAddUpToThePeakOfEachMemory) {
  for (const CompileOptions& options : {CompileOptions{}, dedicated(4096), dedicated(12 << 10)}) {
    const Report report = report_for(Skip().graph, options);
    for (size_t memory = 0; memory + 1 < report.memories.size(); ++memory) {
      int64_t peak_bytes = 0;
      for (const CascadeReport& cascade : report.cascades)
        peak_bytes = std::max(peak_bytes, cascade.own_bytes[memory] + cascade.non_local_bytes[memory]);
      EXPECT_EQ(peak_bytes, report.memories[memory].live_peak_bytes);
    }
  }
}

TEST(Hierarchy, AnInputWithALaterReaderIsChargedOnlyWhereItLives) {
  const CascadeReport shared = cascade_of(layerwise_report(Skip().graph, {}), 3);
  EXPECT_EQ(shared.non_local_bytes, std::vector{Skip::bytes});
  const CascadeReport reader = cascade_of(layerwise_report(Skip().graph, {}), 2);
  EXPECT_GE(reader.own_bytes[0], Skip::bytes + int64_t{24} * 24 * 32);
  EXPECT_EQ(reader.non_local_bytes[0], 0);

  const Report far = report_for(Skip().graph, dedicated(8192));
  const CascadeReport& spilled = cascade_of(far, 2);
  EXPECT_LE(spilled.own_bytes[0] + spilled.non_local_bytes[0], 8192);
  EXPECT_GE(spilled.own_bytes[1], Skip::bytes);
  EXPECT_GE(cascade_of(far, 5).own_bytes[1] + cascade_of(far, 5).non_local_bytes[1], Skip::bytes);
}

TEST(Hierarchy, WhatFitsStaysNear) {
  const Report report = report_for(mobile_network(32), dedicated(256 << 10));
  EXPECT_EQ(report.memories[1].bytes, 0);
  EXPECT_EQ(report.memories[1].read_bytes + report.memories[1].written_bytes, 0);
}

TEST(Hierarchy, SizesAreHardAndCascadesNeverCostTime) {
  const Graph graph = mobile_network(48);
  for (const int64_t bytes : {64, 1500, 6000, 20'000}) {
    const Report report = report_for(graph, dedicated(bytes));
    EXPECT_LE(report.memories[0].bytes, bytes);
    EXPECT_LE(report.estimated_cycles, layerwise_report(graph, dedicated(bytes)).estimated_cycles) << bytes;
  }
}

TEST(Hierarchy, TwoSmallMemoriesHoldWhatNeitherCould) {
  const Graph graph = mobile_network(48);
  const int64_t least_bytes = arena_bytes(report_for(graph, {.target = find_target("cortex-m55")}));
  const int64_t far_bytes = graph.tensors[graph.inputs[0]].size_bytes(), near_bytes = least_bytes * 3 / 4;
  ASSERT_LT(far_bytes, least_bytes);
  const Report report = report_for(graph, dedicated(near_bytes, far_bytes));
  EXPECT_LE(report.memories[0].bytes, near_bytes);
  EXPECT_LE(report.memories[1].bytes, far_bytes);
}

TEST(Hierarchy, WhatCannotFitNamesItsMemory) {
  const Graph graph = mobile_network(32);
  EXPECT_TRUE(
      fails_with(Fault::does_not_fit, "1,000 bytes of psram", [&] { compile(graph, dedicated(500, 1000)); }));
  CompileOptions options = dedicated(1 << 16);
  options.target.hierarchy.memories[2].size_bytes = 100;
  EXPECT_TRUE(fails_with(Fault::does_not_fit, "100 bytes of flash", [&] { compile(graph, options); }));
}

TEST(Hierarchy, WeightsAreBufferedOnlyWhereItPays) {
  const Graph graph = convolution_chain({1, 24, 24, 16}, 4);
  CompileOptions options = dedicated(64 << 10);
  const Plan buffered = compile(graph, options).plan;
  EXPECT_TRUE(std::ranges::any_of(buffered.copies,
                                  [](const Copy& copy) { return copy.start_step < copy.wait_step; }));
  options.target.hierarchy.memories[2] = {"flash", true, {}, 8};
  EXPECT_TRUE(compile(graph, options).plan.copies.empty());
}

TEST(Hierarchy, ALayerWhoseWeightsExceedTheMemoryIsBufferedInSlices) {
  GraphBuilder b;
  const Compilation c = compile(b.finish({b.conv(b.input({1, 6, 6, 128}), 256)}), dedicated(24 << 10));
  const Report report = report_of(c);
  EXPECT_GT(report.copies, 2);
  EXPECT_GT(report.copied_bytes, 24 << 10);
}

}  // namespace
}  // namespace snugc

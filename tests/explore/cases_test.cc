// The cost model against what ZigZag gave for single layers, figure by figure. The cases are from a release
// that hid first and last transfers otherwise, so zigzag.csv has those.
#include <gtest/gtest.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "explore/cost.h"
#include "explore/workload.h"

namespace snugc::estimate {
namespace {

using Json = nlohmann::ordered_json;

// As a workload file, of which JSON is one form.
Nest nest_of(const Json& layer, const Hardware& hardware) {
  Json entry = {{"id", 0},
                {"operator_type", layer["type"]},
                {"equation", layer["equation"]},
                {"operand_precision", layer["precision"]}};
  for (const auto& loop : layer["loop_sizes"].items()) {
    entry["loop_dims"].push_back(loop.key());
    entry["loop_sizes"].push_back(loop.value());
  }
  for (const auto& axis : layer["relations"].items()) {
    const Json& terms = axis.value();
    entry["dimension_relations"].push_back(fmt::format("{}={}*{}+{}*{}", axis.key(), terms[0][1].get<int>(),
                                                       terms[0][0].get<std::string>(), terms[1][1].get<int>(),
                                                       terms[1][0].get<std::string>()));
    entry["pr_loop_dims"].push_back(axis.key());
    entry["pr_loop_sizes"].push_back(layer["pr_sizes"][axis.key()]);
  }
  Workload workload = read_workload(parse_yaml(Json::array({entry}).dump()));
  const Yaml mapping =
      parse_yaml(Json::array({{{"name", "default"}, {"memory_operand_links", layer["links"]}}}).dump());
  apply_mapping(workload, hardware, &mapping, true);
  return workload.layers[0].nest;
}

void expect_near(double actual, const Json& expected, const char* what) {
  EXPECT_NEAR(actual, expected.get<double>(), 1e-9 * std::abs(expected.get<double>())) << what;
}

void check(const Json& entry, const Hardware& hardware) {
  const Nest nest = nest_of(entry["layer"], hardware);
  Site site = whole_site(hardware, nest);
  for (size_t operand = 0; operand < site.levels.size(); ++operand)
    site.levels[operand].resize(entry["levels"][nest.operands[operand].name].size());
  Unrolling unrolling;
  for (const Dimension& dimension : hardware.dimensions) {
    unrolling.emplace_back();
    for (const auto& factor : entry["array_mapping"][dimension.name].items())
      unrolling.back().push_back({nest.find_loop(factor.key()), factor.value()});
  }
  std::vector<Factor> factors;
  for (const Json& loop : entry["order"]) factors.push_back({nest.find_loop(loop[0]), loop[1]});
  Order order{};
  std::iota(order.begin(), order.end(), 0);

  const std::vector<SpatialLoop> spatial = spatial_loops(nest, unrolling);
  CostModel model(hardware, nest, site, spatial, factors);
  model.take(order);
  ASSERT_TRUE(model.fill_memories());
  const Json& expected = entry["expect"];
  expect_near(model.energy_pj(), expected["energy_total"], "energy");
  const Mapping mapping = model.mapping(model.totals());
  const Totals& totals = mapping.totals;
  expect_near(totals.compute_cycles, expected["temporal_cycles"], "compute");
  expect_near(totals.stall_cycles, expected["stall"], "stall");
  for (size_t operand = 0; operand < site.levels.size(); ++operand) {
    const std::string& name = nest.operands[operand].name;
    for (size_t level = 0; level < site.levels[operand].size(); ++level) {
      SCOPED_TRACE(fmt::format("{} at level {}", name, level));
      const LevelCost& cost = mapping.levels[operand][level + 1];
      EXPECT_EQ(mapping.cuts[operand][level + 1] - mapping.cuts[operand][level],
                std::ssize(entry["temporal"][name][level]));
      EXPECT_EQ(Json(cost.words), expected["word_accesses"][name][level]);
      EXPECT_EQ(cost.double_buffered, expected["double_buffered"][name][level] == 1);
      expect_near(cost.energy_pj, expected["energy_memory"][name][level], "energy");
    }
  }
}

TEST(CostModel, MatchesZigzagOnEveryCase) {
  const char* corpus = std::getenv("SNUGC_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "SNUGC_CORPUS is not set";
  const std::filesystem::path folder = std::filesystem::path(corpus) / "accelerators";
  const Json cases = Json::parse(read_file(folder / "cases.json"))["cases"];
  EXPECT_EQ(cases.size(), 64U);
  for (const Json& entry : cases) {
    SCOPED_TRACE(entry["id"].dump());
    check(entry, read_hardware(parse_yaml(
                     read_file(folder / "hardware" / (entry["accelerator"].get<std::string>() + ".yaml")))));
  }
}

}  // namespace
}  // namespace snugc::estimate

// The search by branch and bound against pricing every order and every cut.
#include "explore/tilings.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "base/text.h"
#include "explore/workload.h"

namespace snugc::estimate {
namespace {

class Draw {
 public:
  explicit Draw(int seed) : engine_(seed) {}
  int operator()(std::initializer_list<int> values) { return values.begin()[engine_() % values.size()]; }

 private:
  std::mt19937 engine_;
};

// Registers, then two levels on the chip, of which all operands share the second.
Hardware random_hardware(Draw& draw) {
  const auto memory = [&](const char* name, int bits, int cost, const std::vector<std::string>& operands,
                          const char* served) {
    std::vector<std::string> reads, writes;
    for (const std::string& operand : operands) {
      for (const char* direction : {"tl", "th"}) reads.push_back(fmt::format("'{}, {}'", operand, direction));
      for (const char* direction : {"fl", "fh"})
        writes.push_back(fmt::format("'{}, {}'", operand, direction));
    }
    const auto port = [&](const std::string& uses) {
      return fmt::format(
          "{{name: p, type: read_write, bandwidth_min: 8, bandwidth_max: {}, allocation: [{}]}}",
          draw({8, 16, 64}), uses);
    };
    std::string ports = port(join(reads, ", ") + ", " + join(writes, ", "));
    if (draw({0, 1}) == 1) ports += ", " + port(join(writes, ", "));
    return fmt::format(
        "  {}: {{size: {}, r_cost: {}, w_cost: {}, operands: [{}], served_dimensions: [{}], ports: [{}], "
        "force_double_buffering: {}}}\n",
        name, bits, cost, cost + 1, join(operands, ", "), served, ports, draw({0, 0, 0, 1}) == 1);
  };
  std::string text =
      "name: drawn\noperational_array: {dimensions: [D1], sizes: [4], unit_energy: 1}\nmemories:\n";
  text += memory("sums", draw({32, 64}), 1, {"O"}, "");
  text += memory("weights", draw({64, 256, 1024}), 3, {"I2"}, "D1");
  text += memory("sram", draw({512, 2048, 8192, 65536}), 10, {"I1", "I2", "O"}, "D1");
  text += memory("dram", 1 << 30, 200, {"I1", "I2", "O"}, "D1");
  return read_hardware(parse_yaml(text));
}

class EveryTiling {
 public:
  EveryTiling(const Site& site, CostModel& model, Finalists& finalists)
      : site_(site), model_(model), finalists_(finalists), count_(static_cast<int>(model.factors().size())) {}

  void offer_all() {
    std::iota(order_.begin(), order_.begin() + count_, 0);
    do {
      model_.take(order_);
      cut(0, 1, 0, site_.capacities_bits);
    } while (std::next_permutation(order_.begin(), order_.begin() + count_));
  }

 private:
  FactorSet before(int cut) const {
    FactorSet factors = 0;
    for (int index = 0; index < cut; ++index) factors |= 1U << order_[index];
    return factors;
  }

  void cut(int operand, int position, int first, const std::vector<double>& free_bits) {
    if (operand == most_operands) {
      model_.energy_pj();
      return finalists_.offer(model_, model_.totals());
    }
    const std::vector<int>& levels = site_.levels[operand];
    if (position > std::ssize(levels)) return cut(operand + 1, 1, 0, free_bits);
    for (int end = position == std::ssize(levels) ? count_ : first; end <= count_; ++end) {
      if (end < count_ && (model_.irrelevant_factors(operand) >> order_[end] & 1) != 0) continue;
      std::vector<double> left_bits = free_bits;
      left_bits[levels[position - 1]] -= model_.held_bits(operand, position, before(first), before(end));
      model_.set_cut(operand, position, end);
      if (left_bits[levels[position - 1]] >= 0) cut(operand, position + 1, end, left_bits);
    }
  }

  const Site& site_;
  CostModel& model_;
  Finalists& finalists_;
  int count_;
  Order order_{};
};

TEST(Tilings, TheSearchFindsTheBestOfAll) {
  for (int seed = 0; seed < 45; ++seed) {
    SCOPED_TRACE(seed);
    Draw draw(seed);
    const Hardware hardware = random_hardware(draw);
    enum { k, c, ox, fx };
    const std::vector<Factor> factors = {
        {k, draw({2, 3})}, {c, draw({2, 5})}, {ox, 2}, {ox, draw({2, 7})}, {fx, 3}};
    Workload workload = read_workload(
        parse_yaml(fmt::format("- {{id: 0, operator_type: Conv, equation: 'O[k][ox]+=W[k][c][fx]*I[c][ix]', "
                               "dimension_relations: [ix=ox+fx], "
                               "loop_dims: [K, C, OX, FX], loop_sizes: [{}, {}, {}, 3], operand_precision: "
                               "{{W: 8, I: 8, O: 16, O_final: 8}}}}",
                               4 * factors[0].size - draw({0, 1}), factors[1].size, 2 * factors[3].size)));
    apply_mapping(workload, hardware, nullptr, false);
    const Nest& nest = workload.layers[0].nest;
    const Site site = whole_site(hardware, nest);
    const std::vector<SpatialLoop> spatial = spatial_loops(nest, {{{k, 4}}});
    CostModel model(hardware, nest, site, spatial, factors);

    const Objective objective = std::array{Objective::latency, Objective::energy, Objective::edp}[seed % 3];
    Finalists searched(objective, std::nullopt, false), all = searched;
    offer_tilings(hardware, site, model, std::vector<FactorSet>(factors.size(), ~0U), searched);
    EveryTiling(site, model, all).offer_all();
    ASSERT_TRUE(searched.winner() != nullptr && all.winner() != nullptr);
    const auto figure = [&](const Finalists& finalists) {
      const Totals& totals = finalists.winner()->totals;
      return score_of(objective, {totals.energy_pj, totals.latency_cycles()}).first;
    };
    EXPECT_NEAR(figure(searched), figure(all), 1e-9 * figure(all));
  }
}

}  // namespace
}  // namespace snugc::estimate

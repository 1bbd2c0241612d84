#include "explore/imc.h"

#include <cmath>

namespace snugc::estimate {
namespace {

// Everything is a multiple of a NAND gate.
constexpr double volts = 0.9;
constexpr double gate_pj = 0.7e-3 * volts * volts, gate_mm2 = 0.614e-6, gate_ns = 0.0478;
constexpr double xor_pj = 1.5 * gate_pj, xor_mm2 = 2.4 * gate_mm2, xor_ns = 2.4 * gate_ns;
constexpr double adder_pj = 3 * gate_pj + 2 * xor_pj, adder_mm2 = 3 * gate_mm2 + 2 * xor_mm2;  // of one bit
constexpr double flip_flop_pj = 3 * gate_pj, flip_flop_mm2 = 6 * gate_mm2;
constexpr double product_pj = gate_pj / 2;  // of two bits
constexpr double line_pj = gate_pj / 2;     // for each cell on a word or bit line

// Through `depth` ripple adders, the last of which carries across `carried_bits`.
double adders_ns(double depth, double carried_bits) {
  return (depth - 1) * 2 * xor_ns + xor_ns + 2 * gate_ns + (carried_bits - 1) * 2 * gate_ns;
}

// What lies at the foot of one column.
struct Column {
  double tree_depth = 0;
  double terms = 0;  // that are shifted and added
  double term_bits = 0;
  double accumulator_bits = 0;

  double shifted_adder_bits() const {
    return terms > 1 ? term_bits * (terms - 1) + terms * (std::log2(terms) - 0.5) : 0;
  }
};

Column column_of(const Imc& imc, Cells bank) {
  const auto weight_bits = static_cast<double>(imc.weight_bits);
  const double depth = std::ceil(std::log2(static_cast<double>(bank.rows)));
  Column column = imc.is_analogue ? Column{0, weight_bits, imc.converter_bits}
                                  : Column{depth, static_cast<double>(imc.serial_bits), weight_bits + depth};
  if (imc.passes() > 1)
    column.accumulator_bits =
        static_cast<double>(imc.input_bits) + weight_bits + (imc.is_analogue ? imc.converter_bits : depth);
  return column;
}

// The adders of a tree with so many inputs get one bit wider at each level. One with a single live input only
// passes that on, through half of its gates.
struct TreeBits {
  double adding = 0;
  double passing = 0;
};

TreeBits tree_bits(const Imc& imc, int64_t inputs, int64_t live_inputs) {
  TreeBits bits;
  for (int64_t width = imc.weight_bits; inputs > 1; ++width) {
    const int64_t pairs = live_inputs / 2, singles = live_inputs % 2;
    bits.adding += static_cast<double>(pairs * width);
    bits.passing += static_cast<double>(singles * width);
    live_inputs = pairs + singles;
    inputs = (inputs + 1) / 2;
  }
  return bits;
}

double converter_pj(double bits) { return (0.1 * bits + 1e-6 * std::pow(4, bits)) * volts * volts; }

double converter_mm2(double bits) {
  return bits > 1 ? std::pow(10, 1.206 - 0.0369 * bits) * std::exp2(bits) * 1e-6 : 0;
}

}  // namespace

double pass_energy_pj(const Imc& imc, Cells bank, Cells used) {
  const Column column = column_of(imc, bank);
  const auto weight_bits = static_cast<double>(imc.weight_bits),
             serial_bits = static_cast<double>(imc.serial_bits);
  double row_pj = product_pj * weight_bits * static_cast<double>(bank.columns);
  double column_pj =
      adder_pj * column.shifted_adder_bits() + (adder_pj + flip_flop_pj) * column.accumulator_bits;
  if (imc.is_analogue) {
    row_pj += serial_bits > 1 ? 0.05 * serial_bits * volts * volts : 0;  // its converter to a voltage
    column_pj += weight_bits * (converter_pj(imc.converter_bits) + line_pj * static_cast<double>(bank.rows));
  } else {
    const TreeBits tree = tree_bits(imc, bank.rows, used.rows);
    row_pj *= serial_bits;
    column_pj += serial_bits * (tree.adding * adder_pj + tree.passing * 2 * xor_pj);
  }
  // Idle rows of a digital array still multiply.
  return row_pj * static_cast<double>(imc.is_analogue ? used.rows : bank.rows) +
         column_pj * static_cast<double>(used.columns);
}

double precharge_energy_pj(const Imc& imc, double depth) {
  return depth > 1 ? line_pj * (1 + depth) * static_cast<double>(imc.weight_bits) : 0;
}

double pass_time_ns(const Imc& imc, Cells bank) {
  const Column column = column_of(imc, bank);
  double ns =
      gate_ns + (imc.is_analogue ? imc.converter_bits * (0.00653 * static_cast<double>(bank.rows) + 0.64)
                                 : adders_ns(column.tree_depth, column.term_bits - 1));
  if (column.terms > 1) ns += adders_ns(std::log2(column.terms), column.terms);
  const double sum_bits = column.term_bits + (column.terms > 1 ? column.terms : 0);
  return ns + (column.accumulator_bits > 0 ? adders_ns(1, column.accumulator_bits - sum_bits) : 0);
}

double logic_area_mm2(const Imc& imc, Cells bank) {
  const Column column = column_of(imc, bank);
  const auto weight_bits = static_cast<double>(imc.weight_bits);
  const double products_mm2 = gate_mm2 * weight_bits * static_cast<double>(bank.rows);
  const double summing_mm2 =
      imc.is_analogue ? products_mm2 + weight_bits * converter_mm2(imc.converter_bits)
                      : static_cast<double>(imc.serial_bits) *
                            (products_mm2 + adder_mm2 * tree_bits(imc, bank.rows, bank.rows).adding);
  return static_cast<double>(bank.columns) * (summing_mm2 + adder_mm2 * column.shifted_adder_bits() +
                                              (adder_mm2 + flip_flop_mm2) * column.accumulator_bits);
}

double multiplier_area_mm2() {
  constexpr double bits = 8, sum_bits = 24;
  return bits * bits * gate_mm2 + bits * (bits - 1) * adder_mm2 + sum_bits * (adder_mm2 + flip_flop_mm2);
}

}  // namespace snugc::estimate

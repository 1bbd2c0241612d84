name: systolic
operational_array: {dimensions: [D1, D2], sizes: [4, 4], systolic_dimensions: [D1, D2], unit_energy: 0.1, unit_area: 0.0005}
memories:
  sram:
    {size: 4096, auto_cost_extraction: true, mem_type: sram, force_double_buffering: true, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: a, type: read, bandwidth_min: 8, bandwidth_max: 128, allocation: ["I1, tl", "I2, tl", "O, tl", "O, th"]},
      {name: b, type: write, bandwidth_min: 8, bandwidth_max: 128, allocation: ["I1, fh", "I2, fh", "O, fl", "O, fh"]}]}
  dram:
    {size: 1000000, auto_cost_extraction: true, mem_type: dram, area: null, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: c, type: read_write, bandwidth_min: 32, bandwidth_max: 32, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl"]}]}
---
- id: 0
  operator_type: Gemm
  equation: O[d][k]+=I[d][c]*W[c][k]
  loop_dims: [D, C, K]
  loop_sizes: [12, 18, 20]
  operand_precision: &bits {W: 8, I: 8, O: 16, O_final: 8}
- id: 1
  operator_type: Gemm
  equation: O[d][k]+=I[d][c]*W[c][k]
  loop_dims: [D, C, K]
  loop_sizes: [12, 20, 6]
  operand_precision: *bits
  operand_source: {I: 0, W: 1}
---
- {name: DEFAULT, spatial_mapping: {D1: ["K, 4"], D2: ["C, 4"]}}
- {name: Layr1}
---
sram.bandwidth=64

name: digital
operational_array:
  {dimensions: [D1, D2, D3], sizes: [2, 6, 2], is_imc: true, imc_type: digital, input_precision: [4, 8], bit_serial_precision: 1}
memories:
  cells:
    {size: 32, auto_cost_extraction: true, operands: [I2], served_dimensions: [], ports: [
      {name: a, type: read_write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, fh", "I2, tl"]}]}
  dram:
    {size: 1000000, r_cost: 40, w_cost: 42, operands: [I1, I2, O], served_dimensions: [D1, D2, D3], ports: [
      {name: b, type: read_write, bandwidth_min: 8, bandwidth_max: 64, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl"]}]}
---
- id: 0
  operator_type: Gemm
  equation: O[d][k]+=I[d][c]*W[c][k]
  loop_dims: [D, C, K]
  loop_sizes: [5, 10, 8]
  operand_precision: {W: 8, I: 4, O: 16, O_final: 8}
---
- name: default
  spatial_mapping_hint: {D1: [K], D2: [C]}
---
array.sizes=2x5x3

name: analogue
operational_array:
  {dimensions: [D1, D2], sizes: [4, 8], is_imc: true, imc_type: analog, input_precision: [8, 8], bit_serial_precision: 2, adc_resolution: 5}
memories:
  cells:
    {size: 8, r_cost: 0, w_cost: 0.1, operands: [I2], served_dimensions: [], ports: [
      {name: a, type: read_write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, fh", "I2, tl"]}]}
  dram:
    {size: 1000000, r_cost: 40, w_cost: 42, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: b, type: read_write, bandwidth_min: 8, bandwidth_max: 64, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl"]}]}
---
- id: 0
  operator_type: Conv
  equation: O[k][ox]+=W[k][c][fx]*I[c][ix]
  dimension_relations: [ix=1*ox+1*fx]
  loop_dims: [K, C, OX, FX]
  loop_sizes: [2, 2, 6, 3]
  operand_precision: {W: 8, I: 8, O: 16, O_final: 8}
---
- name: default
  spatial_mapping: {D1: ["K, 2", "OX, 2"], D2: ["C, 2", "FX, 3"]}
---
array.D2=16

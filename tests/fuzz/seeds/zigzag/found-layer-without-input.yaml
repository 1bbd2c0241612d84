name: tiny
operational_array: {dimensions: [D1, D2], sizes: [5, 2], unit_energy: 0.1}
memories:
  sram:
    {size: 8192, r_cost: 2, w_cost: 3, operands: [I1, O], served_dimensions: [D1, D2], ports: [
      {name: a, type: read, bandwidth_min: 8, bandwidth_max: 64, allocation: ["I1, tl", "O, tl", "O, th"]},
      {name: b, type: write, bandwidth_min: 8, bandwidth_max: 64, allocation: ["I1, fh", "O, fl", "O, fh"]}]}
  dram:
    {size: 100000000, r_cost: 40, w_cost: 42, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: c, type: read_write, bandwidth_min: 32, bandwidth_max: 32, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl"]}]}
---
- id: 0
  operator_type: Conv
  equation: O[k][oy][ox]+=W[k][c][ox]
  dimension_relations: [iy=2*oy+1*fy]
  loop_dims: [K, C, OY, OX, FY]
  loop_sizes: [8, 2, 6, 4, 3]
  operand_precision: &bits {W: 8, I: 8, O: 16, K_final: 8}
  pr_loop_dims: [IY]
  padding: [[1, 0]]
- id: 1
  operator_type: Pooling
  equation: O[k][oy][ox]+=W[]*I[k][oy][ox]
  loop_dims: [K, OY, OX]
  loop_sizes: [9, 6, 4]
  operand_precision: *bits
  operand_source: {I6 0}
---
- name: default
  spatial_mapping: {D1: ["K, 4"]}
  spatial_mapping_hint: {D2: [C,““““ OX]}
  memory_operand_links: {O: O, W: I2, I: I1}
- name: Pooling
  temporal_ordering: [[OY, "*"], ["*", "*"]]
---
sram.size=2KiB
Ÿ
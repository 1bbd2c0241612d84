# A made-up accelerator in ZigZag's format: 8x8 multipliers, 32 KiB for activations and 16 KiB for weights.
# Sizes and bandwidths are in bits, and costs in pJ for one access of the greatest width.
name: small_npu
operational_array: {dimensions: [D1, D2], sizes: [8, 8], unit_energy: 0.1, unit_area: 1}
memories:
  sums: # one for each column
    {size: 128, r_cost: 0.05, w_cost: 0.05, area: 0, latency: 1, operands: [O], served_dimensions: [D2], ports: [
      {name: read, type: read, bandwidth_min: 32, bandwidth_max: 32, allocation: ["O, tl", "O, th"]},
      {name: write, type: write, bandwidth_min: 32, bandwidth_max: 32, allocation: ["O, fl", "O, fh"]}]}
  weights:
    {size: 131072, r_cost: 20, w_cost: 22, area: 0, latency: 1, operands: [I2], served_dimensions: [D1, D2], ports: [
      {name: read, type: read, bandwidth_min: 64, bandwidth_max: 512, allocation: ["I2, tl"]},
      {name: write, type: write, bandwidth_min: 64, bandwidth_max: 512, allocation: ["I2, fh"]}]}
  sram:
    {size: 262144, r_cost: 16, w_cost: 18, area: 0, latency: 1, operands: [I1, O], served_dimensions: [D1, D2], ports: [
      {name: read, type: read, bandwidth_min: 32, bandwidth_max: 256, allocation: ["I1, tl", "O, tl", "O, th"]},
      {name: write, type: write, bandwidth_min: 32, bandwidth_max: 256, allocation: ["I1, fh", "O, fl", "O, fh"]}]}
  dram:
    {size: 1000000000, r_cost: 400, w_cost: 420, area: 0, latency: 1, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: bus, type: read_write, bandwidth_min: 32, bandwidth_max: 32, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl"]}]}

# A made-up analogue in-memory array in ZigZag's format: 16 columns and 64 rows of cells, each with one weight.
name: small_imc
operational_array:
  {dimensions: [D1, D2], sizes: [16, 64], is_imc: true, imc_type: analog, input_precision: [8, 8], bit_serial_precision: 2, adc_resolution: 6}
memories:
  cells:
    {size: 8, r_cost: 0, w_cost: 0.1, area: 0, latency: 0, operands: [I2], served_dimensions: [], ports: [
      {name: rw_port_1, type: read_write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, fh", "I2, tl"]}]}
  sums: # one for each column
    {size: 64, r_cost: 0.03, w_cost: 0.03, area: 0, latency: 1, operands: [O], served_dimensions: [D2], ports: [
      {name: r_port_1, type: read, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, tl", "O, th"]},
      {name: w_port_1, type: write, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, fl", "O, fh"]}]}
  sram:
    {size: 262144, r_cost: 30, w_cost: 34, area: 0, latency: 1, operands: [I1, O], served_dimensions: [D1, D2], ports: [
      {name: r_port_1, type: read, bandwidth_min: 32, bandwidth_max: 512, allocation: ["I1, tl", "O, tl", "O, th"]},
      {name: w_port_1, type: write, bandwidth_min: 32, bandwidth_max: 512, allocation: ["I1, fh", "O, fl", "O, fh"]}]}
  dram:
    {size: 1000000000, r_cost: 400, w_cost: 420, area: 0, latency: 1, operands: [I1, I2, O], served_dimensions: [D1, D2], ports: [
      {name: rw_port_1, type: read_write, bandwidth_min: 32, bandwidth_max: 32, allocation: ["I1, tl", "I2, tl", "O, tl", "O, fl", "O, fh", "O, th", "I1, fh", "I2, fh"]}]}

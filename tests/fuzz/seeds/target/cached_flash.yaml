cpu: cortex-m4
clock: 168 MHz
dma: false
cycle_scale: 1.05
memories:
  - {name: sram, size: 64 KiB, origin: 0x20000000, length: 128K}
  - name: flash
    size: unlimited
    read_only: true
    cache: {miss_cycles: 6, block: 16, line: 32, ways: 4, code: 1K, data: 128}

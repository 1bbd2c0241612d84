# STMicroelectronics STM32U575, with its instruction cache on.
# Sizes, addresses and the clock are the maker's. The cost of a miss is fitted to published results.
cpu: cortex-m33
clock: 160 MHz
dma: false # nothing is gained without copy hooks
memories:
  - name: sram # no wait states
    size: 768 KiB
    origin: 0x20000000
  - name: flash
    size: 2 MiB
    read_only: true
    origin: 0x08000000
    cache: {miss_cycles: 7, block: 16, ways: 2, shared: 8 KiB}

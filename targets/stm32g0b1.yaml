# STMicroelectronics STM32G0B1.
# Sizes, addresses and the clock are the maker's. So are the wait states and the cache.
cpu: cortex-m0plus
clock: 64 MHz
dma: false # nothing is gained without copy hooks
memories:
  - name: sram # no wait states
    size: 144 KiB
    origin: 0x20000000
  - name: flash
    size: 512 KiB
    read_only: true
    origin: 0x08000000
    cache: {miss_cycles: 2, block: 8, ways: 2, code: 16}

# STMicroelectronics STM32F446.
# Sizes, addresses and the clock are the maker's. So are the wait states and the caches.
cpu: cortex-m4
clock: 180 MHz
dma: false # nothing is gained without copy hooks
memories:
  - name: sram # no wait states
    size: 128 KiB
    origin: 0x20000000
  - name: flash
    size: 512 KiB
    read_only: true
    origin: 0x08000000
    cache: {miss_cycles: 5, block: 16, ways: 64, code: 1 KiB, data: 128}

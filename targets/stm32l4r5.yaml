# STMicroelectronics STM32L4R5, with two banks of flash, as it is shipped.
# Sizes, addresses and the clock are the maker's. So are the wait states and the caches.
cpu: cortex-m4
clock: 120 MHz
dma: false # nothing is gained without copy hooks
memories:
  - name: sram # no wait states
    size: 640 KiB
    origin: 0x20000000
  - name: flash
    size: 2 MiB
    read_only: true
    origin: 0x08000000
    cache: {miss_cycles: 5, block: 8, line: 32, ways: 32, code: 1 KiB, data: 256}

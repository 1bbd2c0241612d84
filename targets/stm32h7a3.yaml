# STMicroelectronics STM32H7A3, with both caches on.
# Sizes, addresses and the clock are the maker's. The cost of a miss is fitted to a published result.
cpu: cortex-m7
clock: 280 MHz
dma: false # nothing is gained without copy hooks
memories:
  - name: dtcm # no wait states
    size: 128 KiB
    section: .dtcm
    origin: 0x20000000
  - name: axi_sram # 64 bits at the core's clock, behind the data cache
    size: 1 MiB
    bytes_per_cycle: 8
    latency_cycles: 4
    alignment: 32
    section: .axi_sram
    origin: 0x24000000
  - name: flash
    size: 2 MiB
    read_only: true
    origin: 0x08000000
    cache: {miss_cycles: 10, block: 32, ways: 4, code: 16 KiB, data: 16 KiB}

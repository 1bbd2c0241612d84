# STMicroelectronics STM32H743.
# Sizes and the clock are the maker's. Speeds are worked out from the buses, as noted, and not measured.
cpu: cortex-m7
clock: 480 MHz
memories:
  - name: dtcm # no wait states. Of the DMA engines, use MDMA to fill it.
    size: 128 KiB
    section: .dtcm
    origin: 0x20000000
    length: 128 KiB
  - name: axi_sram # 64 bits at half the core's clock, behind a cache with 32-byte lines
    size: 512 KiB
    bytes_per_cycle: 4
    latency_cycles: 8
    alignment: 32
    section: .axi_sram
    origin: 0x24000000
    length: 512 KiB
  - name: flash # 256 bits in every five cycles of that bus
    size: 2 MiB
    read_only: true
    bytes_per_cycle: 3.2
    latency_cycles: 18
    alignment: 32
    cache: {miss_cycles: 18, block: 32, ways: 4, code: 16 KiB, data: 16 KiB}

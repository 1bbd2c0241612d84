# Raspberry Pi RP2350 with flash and PSRAM on its QSPI bus, as on SparkFun's Pro Micro RP2350.
# Sizes and the clock are the maker's. Speeds are worked out from the buses, as noted, and not measured.
cpu: cortex-m33
clock: 150 MHz
memories:
  - name: sram # no wait states. The SDK keeps the other 8 KiB for the stacks.
    size: 512 KiB
  - name: psram # 4 bits at half the core's clock; a command takes 14 of its clocks
    size: 8 MiB
    bytes_per_cycle: 0.25
    latency_cycles: 28
    section: .psram
    origin: 0x11000000
    length: 8 MiB
  - name: flash # the same
    size: 16 MiB
    read_only: true
    bytes_per_cycle: 0.25
    latency_cycles: 28
    cache: {miss_cycles: 32, block: 8, ways: 2, shared: 16 KiB}

# NXP's i.MX RT1060 evaluation kit, with its 1 MiB of on-chip RAM divided as at reset.
# Sizes and the clock are the maker's. Speeds are worked out from the buses, as noted, and not measured.
cpu: cortex-m7
clock: 600 MHz
memories:
  - name: dtcm # no wait states
    size: 128 KiB
    section: .dtcm
    origin: 0x20000000
    length: 128 KiB
  - name: ocram # 64 bits at a quarter of the core's clock
    size: 768 KiB
    bytes_per_cycle: 2
    latency_cycles: 16
    alignment: 32
    section: .ocram
    origin: 0x20200000
    length: 768 KiB
  - name: sdram # 16 bits at 166 MHz
    size: 32 MiB
    bytes_per_cycle: 0.55
    latency_cycles: 50
    alignment: 32
    section: .sdram
    origin: 0x80000000
    length: 32 MiB
  - name: flash # 4 bits at 133 MHz; a command takes 20 of its clocks
    size: 8 MiB
    read_only: true
    bytes_per_cycle: 0.11
    latency_cycles: 90
    alignment: 32
    cache: {miss_cycles: 290, block: 32, ways: 4, code: 32 KiB, data: 32 KiB}

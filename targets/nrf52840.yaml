# Nordic nRF52840.
# Sizes and the clock are the maker's. Speeds are worked out from the buses, as noted, and not measured.
cpu: cortex-m4
clock: 64 MHz
dma: false # its EasyDMA cannot read flash
memories:
  - name: sram # no wait states
    size: 256 KiB
  - name: flash # two wait states for each word of data
    size: 1 MiB
    read_only: true
    bytes_per_cycle: 2
    cache: {miss_cycles: 2, block: 4, code: 2 KiB} # for instructions only

cpu: cortex-m55
clock: 400 MHz
dma: true
memories:
  - &near {name: sram, size: 64K, bytes_per_cycle: 8, alignment: 16, section: .bss.near}
  - {<<: [*near], name: psram, size: 0x800000, latency_cycles: 20, write_latency_cycles: 30}
  - name: flash
    size: 1.5MiB
    read_only: yes

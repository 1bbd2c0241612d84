# Espressif's ESP32-S3 with octal PSRAM and quad flash, as in the module ESP32-S3-WROOM-1-N8R8.
# Sizes and the clock are the maker's. Speeds are worked out from the buses, as noted, and not measured.
cpu: esp32s3
clock: 240 MHz
memories:
  - name: sram # no wait states. Of its 512 KiB, the caches and ESP-IDF take the rest.
    size: 300 KiB
  - name: psram # 8 bits on both edges at 80 MHz; a command and its wait take some 16 of its clocks
    size: 8 MiB
    bytes_per_cycle: 0.66
    latency_cycles: 48
    alignment: 32
    section: .ext_ram.bss # with CONFIG_SPIRAM_ALLOW_BSS_SEG_EXTERNAL_MEMORY
  - name: flash # 4 bits at 80 MHz; a command takes 20 of its clocks. The caches are ESP-IDF's default.
    size: 8 MiB
    read_only: true
    bytes_per_cycle: 0.16
    latency_cycles: 60
    alignment: 32
    cache: {miss_cycles: 252, block: 32, ways: 8, code: 16 KiB, data: 32 KiB}

/* QEMU mps2-an505: Cortex-M33 with DSP and FPU, in the secure state. The board's PSRAM stands in for flash. */
MEMORY
{
    BOOT  (r)  : ORIGIN = 0x10000000, LENGTH = 1K
    FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 16M
    RAM   (rw) : ORIGIN = 0x38000000, LENGTH = 4M
}
board_fpga = 0x50302000;
board_fpga_hz = 20000000;
INCLUDE sections.ld

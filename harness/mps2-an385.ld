/* QEMU mps2-an385: Cortex-M3. The board's PSRAM stands in for flash. */
MEMORY
{
    BOOT  (r)  : ORIGIN = 0x00000000, LENGTH = 1K
    FLASH (rx) : ORIGIN = 0x21000000, LENGTH = 16M
    RAM   (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
board_fpga = 0x40028000;
board_fpga_hz = 25000000;
INCLUDE sections.ld

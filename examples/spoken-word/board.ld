/* QEMU's mps2-an386, as if it were a chip with 64 KiB of flash and 16 KiB of RAM. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 64K
    RAM   (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(board_reset)

SECTIONS
{
    .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) LONG(board_reset | 1) *(.text* .rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .bss (NOLOAD) : { board_bss_start = .; *(.bss*) board_bss_end = .; } > RAM
    .data : { board_data_start = .; *(.data*) board_data_end = .; } > RAM AT > FLASH
    board_data_values = LOADADDR(.data);
}
ASSERT(board_data_end + 1280 <= ORIGIN(RAM) + LENGTH(RAM), "too little RAM is left for the stack")

/* QEMU's mps2-an386, as if it were a chip with 64 KiB of flash and 16 KiB of RAM. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 64K
    RAM   (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(board_reset)

SECTIONS
{
    .vectors : { LONG(ORIGIN(RAM) + LENGTH(RAM)) LONG(board_reset | 1) . = 15 * 4; LONG(board_tick | 1) } > FLASH
    .text : { *(.text* .rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .bss (NOLOAD) : { board_bss_start = .; *(.bss*) board_bss_end = .; } > RAM
    .data : { *(.data*) } > RAM
}
ASSERT(SIZEOF(.data) == 0, "board.c does not copy initialised data")
ASSERT(board_bss_end + 1536 <= ORIGIN(RAM) + LENGTH(RAM), "too little RAM is left for the stack")

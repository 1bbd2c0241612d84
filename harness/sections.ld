/* The layout that all boards share. */
ENTRY(board_reset)
board_flash_start = ORIGIN(FLASH);

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > BOOT

    .text : { *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.* .ARM.extab*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* The stack comes first, so that an overflow leaves RAM instead of corrupting it. */
    .stack (NOLOAD) : {
        board_stack_limit = .;
        . += 64K;
        board_stack_top = .;
    } > RAM
    .data : ALIGN(4) {
        board_data_start = .;
        *(.data .data.*)
        board_data_end = .;
    } > RAM AT > FLASH
    board_data_load = LOADADDR(.data);
    .bss (NOLOAD) : ALIGN(4) {
        board_bss_start = .;
        *(.bss .bss.* COMMON)
        board_bss_end = .;
    } > RAM AT > RAM
    .marks (NOLOAD) : { *(.marks) } > RAM AT > RAM
    board_heap_start = .;
    board_heap_end = ORIGIN(RAM) + LENGTH(RAM);
}

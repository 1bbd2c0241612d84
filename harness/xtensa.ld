/* A process of qemu-xtensa. */
ENTRY(_start)

SECTIONS
{
    . = 0x200000; /* the counter leaves out what lies below 0x400000 */
    .model : SUBALIGN(4) { *xtensa_model*(.literal .literal.* *.literal) *xtensa_model*(.text .text.*) }

    . = 0x400000;
    .text : SUBALIGN(32) { *(.literal .literal.* *.literal .text .text.*) }
    .rodata : { *(.rodata .rodata.*) }

    . = ALIGN(4096);
    .data : { *(.data .data.*) }
    .bss : {
        . = ALIGN(16) + 4K;
        model_stack_top = .;
        *(.bss .bss.* COMMON)
    }
}

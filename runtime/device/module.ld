/* A code object. It is position-independent, and one slide moves all of it, shared variables included. */
PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    shared PT_LOAD FLAGS(6);
    dynamic PT_DYNAMIC;
}

SECTIONS {
    /* Debug info puts discarded functions at 0, so nothing real lies there. */
    . = 0x1000;
    .kernels : { KEEP(*(.kernels)) } :code
    /* GDB 13 crashes on a library that has no .text, so an `ebreak` keeps it from being empty. */
    .text : { *(.text .text.*) LONG(0x00100073) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .rela.dyn : { *(.rela.dyn) }

    . = ALIGN(0x1000);
    .dynamic : { *(.dynamic) } :data :dynamic
    .got : { *(.got .got.*) } :data
    .constant : { PROVIDE(__lw_constants = .); *(.lw.constant) PROVIDE(__lw_constants_end = .); }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .init_array : { __lw_constructors = .; KEEP(*(.init_array .init_array.*)) __lw_constructors_end = .; }
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) }

    /* The gaps make an index just outside a global or shared array fault. */
    . = ALIGN(0x1000) + 0x10000;
    .shared (NOLOAD) : { PROVIDE(__lw_shared = .); KEEP(*(.lw.shared)) *(.lw.dynamic) } :shared

    /DISCARD/ : { *(.comment .eh_frame .gnu.hash) }
}

ASSERT(__lw_constructors == __lw_constructors_end, "a __device__ variable needs a constant initialiser: the device runs no constructors")

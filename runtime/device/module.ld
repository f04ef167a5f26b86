/* A code object. It is position-independent, and one slide moves all of it, shared variables included.
 * The driver replaces each comment that names sections by those sections, which hold an array each, and gaps between them.
 * The loader maps only the arrays of a section whose name ends in `.arrays`. */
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
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) KEEP(*(.lw.elements)) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .rela.dyn : { *(.rela.dyn) }

    . = ALIGN(0x1000);
    .dynamic : { *(.dynamic) } :data :dynamic
    .got : { *(.got .got.*) } :data
    .rodata.arrays ALIGN(0x1000) : { /* .lw.rodata.* */ }
    .constant.arrays ALIGN(0x1000) : { PROVIDE(__lw_constants = .); /* .lw.constant.* */ }
    .constant ALIGN(0x1000) : { *(.lw.constant) PROVIDE(__lw_constants_end = .); }
    .data.arrays ALIGN(0x1000) : { /* .lw.data.* */ }
    .data ALIGN(0x1000) : { *(.data .data.* .sdata .sdata.*) }
    .init_array : { __lw_constructors = .; KEEP(*(.init_array .init_array.*)) __lw_constructors_end = .; }
    .bss.arrays ALIGN(0x1000) (NOLOAD) : { /* .bss.lw.array.* */ }
    .bss ALIGN(0x1000) : { *(.bss .bss.* .sbss .sbss.* COMMON) }

    /* The gap makes an index just outside the shared variables fault. */
    . = ALIGN(0x1000) + 0x10000;
    .shared (NOLOAD) : { PROVIDE(__lw_shared = .); KEEP(*(.lw.shared)) /* .lw.shared.* */ *(.lw.dynamic) } :shared

    /DISCARD/ : { *(.comment .eh_frame .gnu.hash) }
}

ASSERT(__lw_constructors == __lw_constructors_end, "a __device__ variable needs a constant initialiser: the device runs no constructors")

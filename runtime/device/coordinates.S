// Debug info for threadIdx, blockIdx, blockDim and gridDim, so that any debugger can print them.
// Each is a global in the lane's row of a table that the server shows to debuggers: see reference/src/coordinates.rs.

	.section .debug_abbrev,"",@progbits
.Labbreviations:
	.byte 1, 0x11, 1                    // compile unit, with children
	.byte 0x03, 0x08, 0x13, 0x0b, 0, 0  //   name, language
	.byte 2, 0x24, 0                    // base type
	.byte 0x03, 0x08, 0x3e, 0x0b, 0x0b, 0x0b, 0, 0  // name, encoding, size
	.byte 3, 0x13, 1                    // structure, with children
	.byte 0x03, 0x08, 0x0b, 0x0b, 0, 0  //   name, size
	.byte 4, 0x0d, 0                    // member
	.byte 0x03, 0x08, 0x49, 0x13, 0x38, 0x0b, 0, 0  // name, type, offset
	.byte 5, 0x34, 0                    // variable
	.byte 0x03, 0x08, 0x49, 0x13, 0x3f, 0x19, 0x02, 0x18, 0, 0  // name, type, external, location
	.byte 0

.macro member name, offset
	.byte 4
	.asciz "\name"
	.word .Lunsigned - .Lunit
	.byte \offset
.endm

// A stack is 64 KiB and a row 64 bytes, so the address is ((sp - 1) >> 16 << 6) + offset.
.macro coordinates name, offset
	.byte 5
	.asciz "\name"
	.word .Lcoordinates - .Lunit
	.byte 8                             // the expression's length
	.byte 0x72, 0x7f                    // DW_OP_breg2 -1
	.byte 0x40, 0x25, 0x36, 0x24        // DW_OP_lit16, shr, lit6, shl
	.byte 0x23, \offset                 // DW_OP_plus_uconst
.endm

	.section .debug_info,"",@progbits
.Lunit:
	.word .Lend - .Lunit - 4
	.half 4                             // DWARF version
	.word .Labbreviations
	.byte __riscv_xlen / 8              // address size
	.byte 1
	.asciz "<coordinates>"
	.byte 0x0c                          // C99
.Lunsigned:
	.byte 2
	.asciz "unsigned int"
	.byte 0x07, 4
.Lcoordinates:
	.byte 3
	.asciz "coordinates"
	.byte 12
	member x, 0
	member y, 4
	member z, 8
	.byte 0
	coordinates threadIdx, 0
	coordinates blockIdx, 12
	coordinates blockDim, 24
	coordinates gridDim, 36
	.byte 0
.Lend:

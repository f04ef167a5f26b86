# Debug info for threadIdx, blockIdx, blockDim and gridDim, so that any debugger can print them.
# Each is a global whose fields lie in the lane's coordinate CSRs, which no compiler would describe.

	.section .debug_abbrev,"",@progbits
.Labbreviations:
	.byte 1, 0x11, 1                    # compile unit, with children
	.byte 0x03, 0x08, 0x13, 0x0b, 0, 0  #   name, language
	.byte 2, 0x24, 0                    # base type
	.byte 0x03, 0x08, 0x3e, 0x0b, 0x0b, 0x0b, 0, 0  # name, encoding, size
	.byte 3, 0x13, 1                    # structure, with children
	.byte 0x03, 0x08, 0x0b, 0x0b, 0, 0  #   name, size
	.byte 4, 0x0d, 0                    # member
	.byte 0x03, 0x08, 0x49, 0x13, 0x38, 0x0b, 0, 0  # name, type, offset
	.byte 5, 0x34, 0                    # variable
	.byte 0x03, 0x08, 0x49, 0x13, 0x3f, 0x19, 0x02, 0x18, 0, 0  # name, type, external, location
	.byte 0

.macro member name, offset
	.byte 4
	.asciz "\name"
	.word .Lunsigned - .Lunit
	.byte \offset
.endm

# DWARF numbers a CSR from 4096. Each piece is DW_OP_regx NUMBER, DW_OP_piece 4: five bytes.
.macro coordinates name, csr
	.byte 5
	.asciz "\name"
	.word .Lcoordinates - .Lunit
	.byte 15
	.irp axis, 0, 1, 2
	.byte 0x90
	.uleb128 4096 + \csr + \axis
	.byte 0x93, 4
	.endr
.endm

	.section .debug_info,"",@progbits
.Lunit:
	.word .Lend - .Lunit - 4
	.half 4                             # DWARF version
	.word .Labbreviations
	.byte 4                             # address size
	.byte 1
	.asciz "<coordinates>"
	.byte 0x0c                          # C99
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
	coordinates threadIdx, 0xcc0
	coordinates blockIdx, 0xcc4
	coordinates blockDim, 0xcc8
	coordinates gridDim, 0xccc
	.byte 0
.Lend:

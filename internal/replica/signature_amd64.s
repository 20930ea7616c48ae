//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// An ecs.Entity is 8 bytes that start with its id, and a Transform is ten numbers.
// A test holds this code to the plain Go, and so to those layouts.
#define ROW 80

// MIX adds to AX the mix of two numbers of the row.
#define MIX(offset) \
	MOVQ  offset(DI), DX;      \
	XORQ  offset(R10), DX;     \
	MOVQ  (offset+8)(DI), R12; \
	XORQ  (offset+8)(R10), R12; \
	MULXQ R12, R12, DX;        \
	XORQ  R12, DX;             \
	ADDQ  DX, AX

// func untouchedBMI2(entities []ecs.Entity, transforms []components.Transform, signatures []signature, seed uint64, keys *[10]uint64) int
TEXT ·untouchedBMI2(SB), NOSPLIT, $0-96
	MOVQ entities_base+0(FP), SI
	MOVQ entities_len+8(FP), R13
	MOVQ transforms_base+24(FP), DI
	MOVQ signatures_base+48(FP), R8
	MOVQ signatures_len+56(FP), R9
	MOVQ seed+72(FP), R11
	MOVQ keys+80(FP), R10
	XORL CX, CX
	JMP  test

row:
	MOVL (SI)(CX*8), BX
	CMPQ BX, R9
	JAE  next
	MOVQ (R8)(BX*8), BX
	CMPQ BX, $const_moving
	JB   next
	JE   done

	// The processor's own prefetcher stops at the end of each page.
	PREFETCHT0 (32*ROW)(DI)
	PREFETCHT0 (32*ROW+64)(DI)
	MOVQ       R11, AX
	MIX(0)
	MIX(16)
	MIX(32)
	MIX(48)
	MIX(64)
	ORQ        $2, AX
	CMPQ       AX, BX
	JNE        done

next:
	INCQ CX
	ADDQ $ROW, DI

test:
	CMPQ CX, R13
	JB   row

done:
	MOVQ CX, ret+88(FP)
	RET

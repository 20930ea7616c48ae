//go:build !purego

#include "textflag.h"

// func fetch(column unsafe.Pointer, rowSize uintptr, rows unsafe.Pointer, count int)
TEXT ·fetch(SB), NOSPLIT, $0-32
	MOVQ  column+0(FP), SI
	MOVQ  rowSize+8(FP), DX
	MOVQ  rows+16(FP), DI
	MOVQ  count+24(FP), CX
	TESTQ CX, CX
	JZ    done

row:
	MOVLQSX    (DI), AX
	IMULQ      DX, AX
	PREFETCHT0 (SI)(AX*1)
	ADDQ       $4, DI
	DECQ       CX
	JNZ        row

done:
	RET

// func fetchEach(addresses *[listSize]uintptr, count int)
TEXT ·fetchEach(SB), NOSPLIT, $0-16
	MOVQ  addresses+0(FP), SI
	MOVQ  count+8(FP), CX
	TESTQ CX, CX
	JZ    done

address:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	ADDQ       $8, SI
	DECQ       CX
	JNZ        address

done:
	RET

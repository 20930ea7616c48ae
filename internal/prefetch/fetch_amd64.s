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

//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// An interp.Pose is a position and a rotation (w, x, y, z). A test holds it to these offsets.
#define POSE 56
#define ROTATION 24

#define JOB DI
#define SLOT SI
#define END R14 // the bit after what has been read of this update
#define WORD AX
#define TRACK(field) (slot_Track+field)(SLOT)

#define ONE Y15
#define TO_INTEGER Y14 // adding it to the bits of a whole number below 2^51 makes a float64 of it
#define MAX_PART Y13
#define OUT_OF_RANGE Y12

// WORD_AT is wordAt for the bit END.
#define WORD_AT \
	MOVQ   END, BX;                \
	SHRQ   $3, BX;                 \
	ADDQ   plainJob_data(JOB), BX; \
	MOVBEQ (BX), WORD;             \
	MOVL   END, BX;                \
	ANDL   $7, BX;                 \
	SHLXQ  BX, WORD, WORD

// RESIDUAL reads the code at the top of WORD, and adds its size to DX.
#define RESIDUAL(part, value) \
	MOVBLZX (slot_Track+Track_orders+part)(SLOT), CX; \
	LZCNTQ  WORD, BX;                                 \
	LEAL    1(CX), value;                             \
	LEAL    (value)(BX*2), BX;                        \
	ADDL    BX, DX;                                   \
	MOVL    BX, value;                                \
	NEGL    value;                                    \
	SHRXQ   value, WORD, value;                       \
	SHLXQ   BX, WORD, WORD;                           \
	XORL    BX, BX;                                   \
	BTSL    CX, BX;                                   \
	SUBQ    BX, value

// THREE reads three residuals, which must fit in a word.
#define THREE(part, first, second, third) \
	WORD_AT;                    \
	XORL DX, DX;                \
	RESIDUAL(part, first);      \
	RESIDUAL(part+1, second);   \
	RESIDUAL(part+2, third);    \
	CMPL DX, $const_wordBits;   \
	JA   done;                  \
	ADDQ DX, END

// UNZIGZAG clobbers its second vector.
#define UNZIGZAG(v, sign, one, zero) \
	VPAND  one, v, sign;     \
	VPSUBQ sign, zero, sign; \
	VPSRLQ $1, v, v;         \
	VPXOR  sign, v, v

// ORDER is the order that Track.learn gives a part. AX points to the table.
#define ORDER(part, value) \
	LZCNTQ  value, value;      \
	MOVBLZX (AX)(value*1), BX; \
	MOVB    BX, (slot_Track+Track_orders+part)(SLOT)

// orders is min(highestBit(v), maxOrder), by the leading zeros of v.
DATA orders<>+0(SB)/8, $0x1010101010101010
DATA orders<>+8(SB)/8, $0x1010101010101010
DATA orders<>+16(SB)/8, $0x1010101010101010
DATA orders<>+24(SB)/8, $0x1010101010101010
DATA orders<>+32(SB)/8, $0x1010101010101010
DATA orders<>+40(SB)/8, $0x1010101010101010
DATA orders<>+48(SB)/8, $0x08090a0b0c0d0e0f
DATA orders<>+56(SB)/8, $0x0001020304050607
DATA orders<>+64(SB)/8, $0
GLOBL orders<>(SB), RODATA|NOPTR, $72

// forms is formOrder with w first, as the halves that VPERMPS takes, a byte for each.
DATA forms<>+0(SB)/8, $0x0302010007060504
DATA forms<>+8(SB)/8, $0x0302070601000504
DATA forms<>+16(SB)/8, $0x0706030201000504
DATA forms<>+24(SB)/8, $0x0504030201000706
GLOBL forms<>(SB), RODATA|NOPTR, $32

#define SPLAT(bits, x, y) \
	MOVQ         $bits, AX; \
	VMOVQ        AX, x;     \
	VPBROADCASTQ x, y

// func readPlainAVX2(job *plainJob)
TEXT ·readPlainAVX2(SB), NOSPLIT, $16-8
	MOVQ  job+0(FP), JOB
	MOVQ  plainJob_slot(JOB), SLOT
	IMULQ $slot__size, SLOT
	ADDQ  plainJob_slots(JOB), SLOT
	MOVQ  plainJob_at(JOB), END
	SPLAT(1, X15, ONE)
	SPLAT(0x4338000000000000, X14, TO_INTEGER)
	SPLAT(const_maxPart, X13, MAX_PART)
	SPLAT(-2*const_maxPart, X12, OUT_OF_RANGE)
	SPLAT(0x3f70000000000000, X10, Y10) // TickStep
	SPLAT(0x3ff0000000000000, X9, Y9)   // 1
	VPXOR Y11, Y11, Y11

update:
	MOVQ plainJob_rows(JOB), BX
	CMPQ rows_count(BX), $const_rowsAtOnce
	JGE  done
	CMPQ END, plainJob_lastAt(JOB)
	JA   done
	MOVQ plainJob_slot(JOB), BX
	CMPQ BX, plainJob_slotsEnd(JOB)
	JAE  done
	PREFETCHT0 (12*slot__size)(SLOT)
	PREFETCHT0 (12*slot__size+64)(SLOT)
	PREFETCHT0 (12*slot__size+128)(SLOT)

	// An update starts with 1 for opUpdate, and then 1 for no flags or 010 for flagVars.
	WORD_AT
	SHRQ $60, WORD
	MOVQ WORD, header-8(SP)
	ADDQ $2, END
	CMPL WORD, $0b1100
	JAE  parts
	ADDQ $2, END
	CMPL WORD, $0b1010
	JNE  done

parts:
	THREE(0, R8, R9, R10)
	THREE(3, R11, R12, R13)
	CMPL header-8(SP), $0b1010
	JEQ  number

check:
	// Y0 and X1 are the slopes, and Y2 and X3 the parts.
	VMOVQ       R8, X0
	VPINSRQ     $1, R9, X0, X0
	VMOVQ       R10, X2
	VPINSRQ     $1, R11, X2, X2
	VINSERTI128 $1, X2, Y0, Y0
	VMOVQ       R12, X1
	VPINSRQ     $1, R13, X1, X1
	UNZIGZAG(Y0, Y2, ONE, Y11)
	UNZIGZAG(X1, X3, X15, X11)
	VPADDQ      TRACK(Track_slopes), Y0, Y0
	VPADDQ      TRACK(Track_slopes+32), X1, X1
	VPADDQ      TRACK(Track_parts), Y0, Y2
	VPADDQ      TRACK(Track_parts+32), X1, X3
	VPADDQ      MAX_PART, Y2, Y4
	VPADDQ      X13, X3, X5
	VPOR        Y5, Y4, Y4
	VPTEST      OUT_OF_RANGE, Y4
	JNZ         done
	MOVQ        TRACK(Track_step), DX
	TESTQ       DX, DX
	JLE         done
	ADDQ        TRACK(Track_tick), DX
	MOVQ        $(const_MaxTick*256), BX // in subticks
	CMPQ        DX, BX
	JGT         done

	// Nothing has been changed up to here.
	VMOVDQU Y0, TRACK(Track_slopes)
	VMOVDQU X1, TRACK(Track_slopes+32)
	VMOVDQU Y2, TRACK(Track_parts)
	VMOVDQU X3, TRACK(Track_parts+32)
	MOVQ    DX, TRACK(Track_tick)
	LEAQ    orders<>(SB), AX
	ORDER(0, R8)
	ORDER(1, R9)
	ORDER(2, R10)
	ORDER(3, R11)
	ORDER(4, R12)
	ORDER(5, R13)

	// This is Decoder.addRow.
	MOVQ       plainJob_rows(JOB), R8
	MOVQ       rows_count(R8), R9
	INCQ       rows_count(R8)
	MOVQ       slot_id(SLOT), BX
	MOVQ       BX, rows_ids(R8)(R9*8)
	MOVQ       plainJob_slot(JOB), BX
	MOVL       BX, rows_slots(R8)(R9*4)
	MOVQ       TRACK(Track_container), BX
	MOVQ       BX, rows_containers(R8)(R9*8)
	ORQ        BX, rows_anyContainer(R8)
	VCVTSI2SDQ DX, X11, X4
	VMULSD     X10, X4, X4
	VMOVSD     X4, rows_ticks(R8)(R9*8)
	XORQ       plainJob_tick(JOB), DX
	ORQ        DX, rows_anyOwnTick(R8)

	// This is Precision.restorePose. Y2 becomes the position and a, and X3 becomes b and d.
	MOVBLZX      TRACK(Track_form), CX
	MOVL         CX, BX
	ANDL         $const_fineForm, BX
	SHLL         $4, BX
	VPADDQ       TO_INTEGER, Y2, Y2
	VSUBPD       TO_INTEGER, Y2, Y2
	VDIVPD       plainJob_divisors(JOB)(BX*1), Y2, Y2
	VPADDQ       X14, X3, X3
	VSUBPD       X14, X3, X3
	VDIVPD       (plainJob_divisors+32)(JOB)(BX*1), X3, X3
	VPERMPD      $0xff, Y2, Y4
	VMULSD       X4, X4, X5
	VMULPD       X3, X3, X6
	VSUBSD       X5, X9, X7
	VSUBSD       X6, X7, X7
	VUNPCKHPD    X6, X6, X6
	VSUBSD       X6, X7, X7
	VMAXSD       X11, X7, X7
	VSQRTSD      X7, X7, X7
	VUNPCKLPD    X3, X4, X4
	VSHUFPD      $1, X7, X3, X3
	VINSERTF128  $1, X3, Y4, Y4
	ANDL         $(const_fineForm-1), CX
	LEAQ         forms<>(SB), AX
	VPMOVZXBD    (AX)(CX*8), Y5
	VPERMPS      Y4, Y5, Y4
	IMUL3Q       $POSE, R9, BX
	VMOVUPD      Y2, rows_poses(R8)(BX*1)
	VMOVUPD      Y4, (rows_poses+ROTATION)(R8)(BX*1)

	CMPL header-8(SP), $0b1010
	JNE  next
	MOVQ plainJob_numbered(JOB), BX
	MOVW R9, (plainJob_numbers+rowNumber_row)(JOB)(BX*8)
	INCQ plainJob_numbered(JOB)

next:
	MOVQ END, plainJob_at(JOB)
	INCQ plainJob_slot(JOB)
	ADDQ $slot__size, SLOT
	JMP  update

number:
	// This is plainNumber. An index below 64 takes at most 13 bits, so the whole fits in a word.
	WORD_AT
	LZCNTQ WORD, BX
	CMPL   BX, $6
	JA     done
	LEAL   1(BX)(BX*1), BX
	LEAQ   36(END)(BX*1), END
	MOVL   BX, DX
	NEGL   DX
	SHRXQ  DX, WORD, DX
	DECL   DX
	CMPQ   DX, plainJob_variables(JOB)
	JAE    done
	SHLXQ  BX, WORD, WORD
	MOVQ   WORD, BX
	SHRQ   $61, BX
	CMPL   BX, $const_tagFloat32
	JNE    done
	SHRQ   $29, WORD
	JC     done // more variables follow
	MOVL   WORD, BX
	ANDL   $0x7fffffff, BX
	CMPL   BX, $0x5d5e0b6b // the greatest float32 within interp.MaxMagnitude
	JA     done
	MOVQ   plainJob_numbered(JOB), BX
	MOVL   WORD, (plainJob_numbers+rowNumber_value)(JOB)(BX*8)
	MOVW   DX, (plainJob_numbers+rowNumber_index)(JOB)(BX*8)
	JMP    check

done:
	VZEROUPPER
	RET

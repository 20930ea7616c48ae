//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// An interp.Transform is a position, a rotation (w, x, y, z) and a scale. A test
// holds it to these offsets.
#define ROW 80
#define ROTATION 24

#define ORIGIN Y15
#define PER_UNIT Y14
#define HALF Y13
#define ONE Y12
#define MAGNITUDE Y11 // every bit but the sign
#define TO_INTEGER Y10

#define EQUAL $0x00
#define LESS $0x11
#define NOT_LESS_OR_EQUAL $0x16 // true for NaN too
#define GREATER $0x1e

// ADDRESS finds one of the next four rows. It also fetches the row that is 64
// further on, which a caller that goes through a column in order mostly needs next.
#define ADDRESS(n, row) \
	MOVLQZX    (4*n)(R12), row; \
	IMULQ      $ROW, row;    \
	ADDQ       SI, row;      \
	PREFETCHT0 (64*ROW)(row)

// POSITION rounds the position of a row, and shifts into AX one bit for each axis
// that is in range. Its fourth lane is junk, which the rotation overwrites.
#define POSITION(row, pose) \
	VMOVUPD   (row), Y0;                     \
	VSUBPD    ORIGIN, Y0, Y0;                \
	VMULPD    PER_UNIT, Y0, Y0;              \
	VADDPD    HALF, Y0, Y0;                  \
	VROUNDPD  $9, Y0, Y0;                    \
	VANDPD    MAGNITUDE, Y0, Y1;             \
	VCMPPD    LESS, Y9, Y1, Y1;              \
	VMOVMSKPD Y1, BX;                        \
	SHLL      $4, AX;                        \
	ORL       BX, AX;                        \
	VADDPD    TO_INTEGER, Y0, Y0;            \
	VPSUBQ    TO_INTEGER, Y0, Y0;            \
	VMOVDQU   Y0, (pose*Pose__size)(DI)

// CONSIDER makes a part the largest (Y4) where its magnitude is greater, and sets
// a mask there.
#define CONSIDER(part, mask) \
	VANDPD    MAGNITUDE, part, mask; \
	VANDPD    MAGNITUDE, Y4, Y8;     \
	VCMPPD    GREATER, Y8, mask, mask; \
	VBLENDVPD mask, part, Y4, Y4

// ROUND turns a part into steps (Y4), as four 32-bit integers.
#define ROUND(part, low) \
	VMULPD     Y4, part, part;   \
	VADDPD     HALF, part, part; \
	VROUNDPD   $9, part, part;   \
	VCVTPD2DQY part, low

// func quantiseAVX2(job *columnJob, column *interp.Transform, rows *int32, poses *Pose, vectors int)
TEXT ·quantiseAVX2(SB), NOSPLIT, $0-40
	MOVQ         job+0(FP), DX
	MOVQ         column+8(FP), SI
	MOVQ         rows+16(FP), R12
	MOVQ         poses+24(FP), DI
	MOVQ         vectors+32(FP), CX
	VMOVUPD      columnJob_origin(DX), ORIGIN
	VBROADCASTSD columnJob_perUnit(DX), PER_UNIT
	VBROADCASTSD columnJob_half(DX), HALF
	VBROADCASTSD columnJob_one(DX), ONE
	VBROADCASTSD columnJob_toInteger(DX), TO_INTEGER
	VPCMPEQQ     MAGNITUDE, MAGNITUDE, MAGNITUDE
	VPSRLQ       $1, MAGNITUDE, MAGNITUDE

fourRows:
	ADDRESS(0, R8)
	ADDRESS(1, R9)
	ADDRESS(2, R10)
	ADDRESS(3, R11)

	XORL         AX, AX
	VBROADCASTSD columnJob_limit(DX), Y9
	POSITION(R11, 3)
	POSITION(R10, 2)
	POSITION(R9, 1)
	POSITION(R8, 0)

	// Y0 to Y3 become the w, x, y and z of the four rows.
	VMOVUPD     ROTATION(R8), X4
	VINSERTF128 $1, ROTATION(R10), Y4, Y4
	VMOVUPD     ROTATION(R9), X5
	VINSERTF128 $1, ROTATION(R11), Y5, Y5
	VMOVUPD     (ROTATION+16)(R8), X6
	VINSERTF128 $1, (ROTATION+16)(R10), Y6, Y6
	VMOVUPD     (ROTATION+16)(R9), X7
	VINSERTF128 $1, (ROTATION+16)(R11), Y7, Y7
	VUNPCKLPD   Y5, Y4, Y0
	VUNPCKHPD   Y5, Y4, Y1
	VUNPCKLPD   Y7, Y6, Y2
	VUNPCKHPD   Y7, Y6, Y3

	VMOVAPD Y0, Y4
	CONSIDER(Y1, Y5)
	CONSIDER(Y2, Y6)
	CONSIDER(Y3, Y7)

	// Y5, Y6 and Y7 become masks for the part left out being before y, z and w.
	VORPD   Y6, Y7, Y8
	VORPD   Y5, Y6, Y6
	VANDNPD Y5, Y8, Y5
	VORPD   Y6, Y7, Y8
	VANDNPD Y6, Y7, Y6
	VMOVAPD Y8, Y7

	// Y1 to Y3 become the three smallest parts, and Y5 the form less 3.
	VBLENDVPD Y5, Y2, Y1, Y1
	VBLENDVPD Y6, Y3, Y2, Y2
	VBLENDVPD Y7, Y0, Y3, Y3
	VPADDQ    Y6, Y5, Y5
	VPADDQ    Y7, Y5, Y5

	// A zero rotation is divided by 1. Y6 marks the rotations that are not finite.
	VXORPD       Y8, Y8, Y8
	VCMPPD       EQUAL, Y8, Y4, Y8
	VBLENDVPD    Y8, ONE, Y4, Y4
	VDIVPD       Y4, Y1, Y1
	VDIVPD       Y4, Y2, Y2
	VDIVPD       Y4, Y3, Y3
	VANDPD       MAGNITUDE, Y4, Y6
	VMULPD       Y1, Y1, Y4
	VADDPD       ONE, Y4, Y4
	VMULPD       Y2, Y2, Y8
	VADDPD       Y8, Y4, Y4
	VMULPD       Y3, Y3, Y8
	VADDPD       Y8, Y4, Y4
	VADDPD       Y4, Y6, Y6
	VBROADCASTSD columnJob_greatest(DX), Y8
	VCMPPD       NOT_LESS_OR_EQUAL, Y8, Y6, Y6
	VSQRTPD      Y4, Y4
	VBROADCASTSD columnJob_stepsInOne(DX), Y8
	VDIVPD       Y4, Y8, Y4
	ROUND(Y1, X1)
	ROUND(Y2, X2)
	ROUND(Y3, X3)

	// X5 becomes the four forms, as 32-bit integers.
	VPSRLQ       $61, MAGNITUDE, Y8
	VPADDQ       Y8, Y5, Y5
	VPSRLQ       $56, Y6, Y6
	VPOR         Y6, Y5, Y5
	VEXTRACTF128 $1, Y5, X6
	VSHUFPS      $0x88, X6, X5, X5

	VPUNPCKLDQ  X2, X1, X0
	VPUNPCKHDQ  X2, X1, X1
	VPUNPCKLDQ  X5, X3, X2
	VPUNPCKHDQ  X5, X3, X3
	VPUNPCKLQDQ X2, X0, X4
	VPUNPCKHQDQ X2, X0, X5
	VPUNPCKLQDQ X3, X1, X6
	VPUNPCKHQDQ X3, X1, X7
	VMOVDQU     X4, (0*Pose__size+Pose_Rotation)(DI)
	VMOVDQU     X5, (1*Pose__size+Pose_Rotation)(DI)
	VMOVDQU     X6, (2*Pose__size+Pose_Rotation)(DI)
	VMOVDQU     X7, (3*Pose__size+Pose_Rotation)(DI)

	NOTL AX
	ANDL $0x7777, AX
	JNZ  outOfRange

next:
	ADDQ $16, R12
	ADDQ $(4*Pose__size), DI
	DECQ CX
	JNZ  fourRows
	VZEROUPPER
	RET

outOfRange:
	MOVQ DI, BX

checkRow:
	TESTL $7, AX
	JZ    inRange
	MOVL  $const_InvalidForm, Pose_Form(BX)

inRange:
	ADDQ $Pose__size, BX
	SHRL $4, AX
	JNZ  checkRow
	JMP  next

package wire

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func awkwardTransforms(random *rand.Rand, n int) []interp.Transform {
	awkward := []float64{
		0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 0.0005, -0.0005, math.Sqrt2 / 2, 1e-200, -1e200, 5e-324,
		math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1), maxPart / 1000.0, -maxPart / 1000.0, maxPart/1000.0 - 0.001,
	}
	transforms := make([]interp.Transform, n)
	for i := range transforms {
		odds := []int{1, 3, 1000}[random.IntN(3)]
		number := func(scale float64) float64 {
			if random.IntN(odds) == 0 {
				return awkward[random.IntN(1+random.IntN(len(awkward)))]
			}
			return random.NormFloat64() * scale
		}
		transforms[i].Position = mgl64.Vec3{number(1e4), number(1), number(1e9)}
		transforms[i].Rotation = mgl64.Quat{W: number(1), V: mgl64.Vec3{number(1), number(1), number(1)}}
	}
	return transforms
}

func TestAColumnIsQuantisedAsEachPointIs(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 400 {
		precision, _ := NewPrecision([]float64{0, 1e-6, 0.25}[round%3], []int{0, 6, 24, 16}[round%4])
		origin := mgl64.Vec3{random.NormFloat64() * 1e5, 3, -2}.Mul(float64(round % 2))
		transforms := awkwardTransforms(random, random.IntN(200))
		var rows []int32
		for row := range transforms {
			if random.IntN(1+round%5) == 0 {
				rows = append(rows, int32(row))
			}
		}
		poses, plain := make([]Pose, len(rows)), make([]Pose, len(rows))
		precision.QuantiseColumn(transforms, rows, origin, poses)
		precision.quantiseRows(transforms, rows, origin, plain)
		for i, row := range rows {
			transform := transforms[row]
			w := interp.Waypoint{Position: transform.Position.Sub(origin), Rotation: transform.Rotation}
			if w.Rotation == (mgl64.Quat{}) {
				w.Rotation.W = 1
			}
			p, err := precision.Quantise(&w, 0, false)
			want := Pose{[3]int64(p.Parts[:3]), [3]int32{int32(p.Parts[3]), int32(p.Parts[4]), int32(p.Parts[5])}, uint32(p.Form)}
			for _, got := range []Pose{poses[i], plain[i]} {
				if err == nil && got != want || err != nil && got.Form != InvalidForm {
					t.Fatalf("%v became %v, want %v or the error %v", transform, got, want, err)
				}
			}
			if err != nil {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no pose was out of range")
	}
}

func TestATransformIsLaidOutAsTheKernelAssumes(t *testing.T) {
	var row interp.Transform
	if unsafe.Sizeof(row) != 80 || unsafe.Offsetof(row.Position) != 0 || unsafe.Offsetof(row.Rotation) != 24 || unsafe.Offsetof(row.Rotation.V) != 8 {
		t.Error("change column_amd64.s to match")
	}
}

func BenchmarkQuantiseColumn(b *testing.B) {
	precision, _ := NewPrecision(0, 0)
	random := rand.New(rand.NewPCG(1, 2))
	transforms, poses := make([]interp.Transform, 100_000), make([]Pose, 64)
	for i := range transforms {
		transforms[i].Rotation = interp.ZUp.Yaw(random.Float64() * 2 * math.Pi)
	}
	rows := make([]int32, len(poses))
	for row := range rows {
		rows[row] = int32(row)
	}
	for name, quantise := range map[string]func([]interp.Transform, []int32, mgl64.Vec3, []Pose){"kernel": precision.QuantiseColumn, "plain": precision.quantiseRows} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for rest := transforms; len(rest) >= len(poses); rest = rest[len(poses):] {
					quantise(rest, rows, mgl64.Vec3{}, poses)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(transforms)), "ns/row")
		})
	}
}

// Command avo writes the AVX2 kernel of package interp. It is a module of its
// own so that users never download its dependencies. Run it with go generate in
// the package's folder.
package main

import (
	"go/types"
	"log"
	"os"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"golang.org/x/tools/go/packages"
)

func main() {
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedTypes | packages.NeedSyntax | packages.NeedDeps | packages.NeedImports, Dir: "../..", Env: append(os.Environ(), "GOARCH=amd64"),
	}, ".")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		log.Fatalf("loading package interp: %v", err)
	}
	g := generator{scope: loaded[0].Types.Scope(), sizes: types.SizesFor("gc", "amd64")}
	b.ConstraintExpr("amd64,!purego")
	g.constants = map[string]operand.Mem{}
	g.drawRuns()
	g.listLines()
	g.popLines("popLinesAVX2", false)
	g.popLines("popCurvesAVX2", true)
	g.blendLines("blendLinesAVX2", false)
	g.blendLines("blendCurvesAVX2", true)
	g.fadeLines()
	g.noteAboard()
	g.drawPlanned()
	g.placeAboard()
	g.appendRecords()
	g.fillSheets()
	g.testSteps()
	g.mixPoses()
	g.fadePoses()
	g.writePoses("writePosesAVX2", false)
	g.writePoses("writeAboardAVX2", true)
	b.Generate()
}

// Command bench measures the real binary against floors that it measures in the
// same run, and prints a table. It runs on Linux, from the repository's root.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
)

var profiles = flag.String("profiles", "", "a folder for CPU profiles of the reads and writes")

var only = flag.String("only", "reads,writes,cosmos,latency,scale", "the parts to run")

func main() {
	flag.Parse()
	if flag.Arg(0) == "bare" {
		serveBare(flag.Arg(1), flag.Arg(2), flag.Arg(3))
		return
	}
	scratch = must(os.MkdirTemp("", "armature-bench-"))
	defer os.RemoveAll(scratch)
	defer stopAll()
	fmt.Printf("%d cores, %s\n\n| Measure | Measured | Result | Goal | Met |\n|---|---|---|---|---|\n", runtime.NumCPU(), runtime.Version())
	parts := map[string]func(){"reads": reads, "writes": writes, "cosmos": cosmos, "latency": latency, "scale": scale}
	for name := range strings.SplitSeq(*only, ",") {
		parts[name]()
		stopAll()
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(measure, measured, result, goal string, met bool) {
	fmt.Printf("| %s | %s | %s | %s | %s |\n", measure, measured, result, goal, map[bool]string{true: "yes", false: "**no**"}[met])
}

// share prints a rate as a part of its floor's.
func share(measure string, rate, floor, least float64) {
	row(measure, fmt.Sprintf("%.0f/s against %.0f/s", rate, floor), fmt.Sprintf("%.0f%%", 100*rate/floor), fmt.Sprintf("≥ %.0f%%", least), 100*rate/floor >= least)
}

// times prints a cost in milliseconds as a multiple of another.
func times(measure string, cost, base, most float64) {
	row(measure, fmt.Sprintf("%.3f ms against %.3f ms", cost, base), fmt.Sprintf("%.2f×", cost/base), fmt.Sprintf("≤ %g×", most), cost/base <= most)
}

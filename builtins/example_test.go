package builtins_test

import (
	"context"
	"fmt"
	"math"
	"os"

	"ersatz/builtins"
)

// A Go program embeds the interpreter, and gives scripts a simulator of its own.
func Example() {
	lab := builtins.Module{
		Name: "lab",
		Doc:  "Our own simulators.",
		Defs: []builtins.Def{{
			Sig:     "pendulum(length, g=9.81)",
			Doc:     "The period of small swings, for each length.",
			Example: "lab.pendulum([1, 2])",
			Fn: func(c *builtins.Call) (any, error) {
				var periods []float64
				for _, length := range c.Vector("length") {
					periods = append(periods, 2*math.Pi*math.Sqrt(length/c.Float("g")))
				}
				return periods, nil
			},
		}},
	}
	in := builtins.New(builtins.Options{Stdout: os.Stdout, Modules: []builtins.Module{lab}})
	err := in.Exec(context.Background(), "swing.star", `
X = sample.sobol(40, 1, bounds=(1, 2))
p = poly.lstsq(X, lab.pendulum(X), poly.tensor(1, 10), bounds=(1, 2))
print("%.6f" % p(1.5))
lab.pendulum("long")`)
	fmt.Println(in.Explain(err))
	// Output:
	// 2.456920
	// swing.star:5:13: lab.pendulum: length must be an array, a list or a number, got "long"
	//     lab.pendulum("long")
	//                 ^
}

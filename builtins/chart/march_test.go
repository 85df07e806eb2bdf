package chart

import (
	"math"
	"testing"

	"gonum.org/v1/plot/vg"
)

// terrainOf samples a function at n by n points of [-1, 1]².
func terrainOf(n int, f func(x, y float64) float64) *terrain {
	t := &terrain{}
	for i := range n {
		t.x = append(t.x, vg.Length(2*i)/vg.Length(n-1)-1)
	}
	t.y = t.x
	for _, y := range t.y {
		for _, x := range t.x {
			t.heights = append(t.heights, f(float64(x), float64(y)))
		}
	}
	return t
}

func enclosed(loops [][]vg.Point) (area float64) {
	for _, loop := range loops {
		area += signedArea(loop)
	}
	return area
}

func TestTheContourOfAConeIsACircle(t *testing.T) {
	cone := terrainOf(101, math.Hypot)
	lines := cone.trace(t.Context(), 0.5, false)
	if len(lines) != 1 || math.Abs(float64(pathLength(lines[0]))-math.Pi) > 1e-3 {
		t.Errorf("there are %d lines, the first of length %g", len(lines), pathLength(lines[0]))
	}
	if area := enclosed(cone.trace(t.Context(), 0.5, true)); math.Abs(area-(4-math.Pi/4)) > 1e-3 {
		t.Errorf("the higher ground has an area of %g", area)
	}
}

// The saddle of ±(x - 0.6)(y - 0.6) has the height 0, though the mean of the corners is ±0.36.
func TestASaddleIsPassedOnItsRightSide(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		saddle := terrainOf(2, func(x, y float64) float64 { return sign * (x - 0.6) * (y - 0.6) })
		for level, want := range map[float64]int{-0.1: 1, 0.1: 2} {
			if got := len(saddle.trace(t.Context(), level, true)); got != want {
				t.Errorf("sign %g: the ground above %g has %d pieces, want %d", sign, level, got, want)
			}
		}
	}
}

// Each missing point takes four cells of side 0.2 with it, and the two holes touch at a corner.
func TestNaNLeavesHoles(t *testing.T) {
	ramp := terrainOf(11, func(x, _ float64) float64 { return x })
	ramp.heights[3*11+3] = math.NaN()
	ramp.heights[5*11+5] = math.NaN()
	for level, want := range map[float64]float64{math.Inf(-1): 4 - 0.32, 0.1: 1.8 - 0.04} {
		if area := enclosed(ramp.trace(t.Context(), level, true)); math.Abs(area-want) > 1e-12 {
			t.Errorf("the area above %g is %g, want %g", level, area, want)
		}
	}
	if lines := ramp.trace(t.Context(), 0.1, false); len(lines) != 2 {
		t.Errorf("the hole cuts the contour into %d pieces", len(lines))
	}
}

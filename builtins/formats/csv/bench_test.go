package csv

import (
	"bytes"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

func BenchmarkReadText(b *testing.B) {
	const rows, columns = 200_000, 10
	numbers := array.Of(array.Double, numtest.Uniform(numtest.Random(1), rows*columns), rows, columns)
	var file bytes.Buffer
	if err := Write(b.Context(), &file, numtest.Must(table.OfArray(numbers))(b), ',', true); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		numtest.Must(Read(b.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()), Options{}))(b)
	}
}

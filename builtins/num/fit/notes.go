package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A surrogate's notes say how it fared at single runs. They change none of its values, and a file may lack any of them.
// A note on runs is a matrix with a row for each: its number, its actual values, and those that were predicted.
const (
	heldOutNote  = model.NotePrefix + "held_out"
	setAsideNote = model.NotePrefix + "set_aside"
	linesNote    = model.NotePrefix + "lines"
)

// mostNoted bounds the values of a note of each kind, actual or predicted, so that it takes at most 1 MiB.
const mostNoted = 1 << 16

// noteOutliers records what the finished surrogate makes of the rows that it set aside.
func (s *Surrogate) noteOutliers(ctx context.Context, X, Y *mat.Dense) error {
	rows := s.Outliers()
	if len(rows) == 0 {
		return nil
	}
	predicted, err := s.Eval(ctx, model.Take(X, rows))
	s.SetAside = &HeldOut{Rows: rows, Actual: model.Take(Y, rows), Predicted: predicted}
	return err
}

func (s *Surrogate) saveNotes(w *model.Writer) {
	s.SetAside.save(w, setAsideNote)
	if s.Lines != nil {
		w.Integers(linesNote, s.Lines, len(s.Lines))
	}
	if s.Reduced != nil {
		s.Reduced.Held.save(w, heldOutNote)
		return
	}
	for k, r := range s.Reports {
		if len(r.Rows) > 0 {
			held := &HeldOut{Rows: r.Rows, Actual: model.Column(r.Actual), Predicted: model.Column(r.Predicted)}
			held.save(w, fmt.Sprint(heldOutNote, ".", k))
		}
	}
}

func (h *HeldOut) save(w *model.Writer, name string) {
	if h == nil {
		return
	}
	kept := sample.Subset(len(h.Rows), mostNoted/h.Actual.RawMatrix().Cols)
	if len(kept) < min(len(h.Rows), folds) {
		return
	}
	var values []float64
	for _, at := range kept {
		values = append(values, float64(h.Rows[at]))
		values = append(values, slices.Concat(h.Actual.RawRowView(at), h.Predicted.RawRowView(at))...)
	}
	w.Matrix(name, mat.NewDense(len(kept), len(values)/len(kept), values))
}

func (s *Surrogate) openNotes(r *model.Reader) (err error) {
	_, outputs := s.Dims()
	if r.Has(linesNote) {
		s.Lines = r.Integers(linesNote, 1)
	}
	s.SetAside, err = openHeldOut(r, setAsideNote, outputs)
	if err != nil {
		return err
	}
	if s.Reduced != nil {
		s.Reduced.Held, err = openHeldOut(r, heldOutNote, outputs)
		return err
	}
	for k := range s.Reports {
		held, err := openHeldOut(r, fmt.Sprint(heldOutNote, ".", k), 1)
		if err != nil {
			return err
		}
		if report := &s.Reports[k]; held != nil {
			report.Rows = held.Rows
			report.Actual, report.Predicted = mat.Col(nil, 0, held.Actual), mat.Col(nil, 0, held.Predicted)
		}
	}
	return nil
}

// openHeldOut returns nil if there is no such note.
func openHeldOut(r *model.Reader, name string, outputs int) (*HeldOut, error) {
	if !r.Has(name) {
		return nil, nil
	}
	note := r.Matrix(name)
	rows, columns := note.Dims()
	if columns != 1+2*outputs {
		return nil, errors.New("the model's held-out runs do not suit it")
	}
	h := &HeldOut{
		Actual:    mat.DenseCopyOf(note.Slice(0, rows, 1, 1+outputs)),
		Predicted: mat.DenseCopyOf(note.Slice(0, rows, 1+outputs, columns)),
	}
	for i := range rows {
		h.Rows = append(h.Rows, int(note.At(i, 0)))
	}
	return h, nil
}

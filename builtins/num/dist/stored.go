package dist

import (
	"encoding/json"
	"math"
)

// storedSpec is a Spec in a file. A and B are the first two parameters.
type storedSpec struct {
	Kind     string         `json:"kind"`
	A        *storedNumber  `json:"a,omitempty"`
	B        *storedNumber  `json:"b,omitempty"`
	More     []storedNumber `json:"more,omitempty"`
	Labels   []string       `json:"labels,omitempty"`
	Standard bool           `json:"standard,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (s Spec) MarshalJSON() ([]byte, error) {
	stored := storedSpec{Kind: s.Kind, Labels: s.Labels, Standard: s.Standard}
	var numbers []storedNumber
	for _, p := range s.Parameters {
		numbers = append(numbers, storedNumber(p))
	}
	if len(numbers) > 0 {
		stored.A = &numbers[0]
	}
	if len(numbers) > 1 {
		stored.B, stored.More = &numbers[1], numbers[2:]
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Spec) UnmarshalJSON(text []byte) error {
	var stored storedSpec
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	*s = Spec{Kind: stored.Kind, Labels: stored.Labels, Standard: stored.Standard}
	for _, p := range []*storedNumber{stored.A, stored.B} {
		if p != nil {
			s.Parameters = append(s.Parameters, float64(*p))
		}
	}
	for _, p := range stored.More {
		s.Parameters = append(s.Parameters, float64(p))
	}
	return nil
}

// A storedNumber is text where it is infinite, since JSON has no such number.
type storedNumber float64

var infinities = map[string]storedNumber{`"inf"`: storedNumber(math.Inf(1)), `"-inf"`: storedNumber(math.Inf(-1))}

// MarshalJSON implements json.Marshaler.
func (x storedNumber) MarshalJSON() ([]byte, error) {
	for text, infinity := range infinities {
		if x == infinity {
			return []byte(text), nil
		}
	}
	return json.Marshal(float64(x))
}

// UnmarshalJSON implements json.Unmarshaler.
func (x *storedNumber) UnmarshalJSON(text []byte) error {
	if infinity, is := infinities[string(text)]; is {
		*x = infinity
		return nil
	}
	return json.Unmarshal(text, (*float64)(x))
}

package report

import "testing"

func TestFiguresReadAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{figure(4812345, 2), "4,800,000"},
		{figure(-1234.56, 5), "−1,234.6"},
		{figure(0.000123456, 2), "0.00012"},
		{figure(7.04e-10, 2), "7.0e−10"},
		{figure(3e9, 1), "3e9"},
		{percent(0.0153), "1.5%"},
		{explained(0.9769), "0.976"},
		{explained(1), "0.99999"},
		{list([]string{"a", "b", "c"}, 2), "a, b and c"},
		{list([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

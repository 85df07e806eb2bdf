package main

import (
	"encoding/xml"
	"fmt"
	"strings"

	"ersatz/builtins/store/atomicfile"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Time     seconds     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// seconds are written without an exponent, which readers of the format reject.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

// writeJUnit writes a suite for each file.
func writeJUnit(path string, outcomes []outcome) error {
	var report struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}
	for i, o := range outcomes {
		if i == 0 || o.file != outcomes[i-1].file {
			report.Suites = append(report.Suites, &junitSuite{Name: o.file})
		}
		suite := report.Suites[len(report.Suites)-1]
		c := junitCase{Name: o.name, Class: o.file, Time: seconds(o.seconds), Output: o.output}
		if o.failure != "" {
			message, _, _ := strings.Cut(o.failure, "\n")
			c.Failure, suite.Failures = &junitFailure{message, o.failure}, suite.Failures+1
		}
		suite.Tests = suite.Tests + 1
		suite.Time = suite.Time + c.Time
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteText(path, xml.Header+string(text)+"\n")
}

package testrunner

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/codemode/codemode/internal/truncate"
)

// A Report is the results of a suite. Its JSON form is what codemode test --json prints.
type Report struct {
	OK      bool     `json:"ok"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"` // includes invalid tests
	Updated int      `json:"updated"`
	Tests   []Result `json:"tests"`
}

// NewReport counts the results. With none, it is not OK.
func NewReport(results []Result) *Report {
	r := &Report{Tests: append([]Result{}, results...)}
	for _, result := range results {
		switch result.Status {
		case Passed:
			r.Passed++
		case Updated:
			r.Updated++
		default:
			r.Failed++
		}
	}
	r.OK = r.Failed == 0 && len(results) > 0
	return r
}

// String returns one line per test, followed by its message, and then the totals. Control characters are escaped.
func (r *Report) String() string {
	var out strings.Builder
	for _, test := range r.Tests {
		label := "ok  "
		if !test.OK() {
			label = "FAIL"
		} else if test.Status == Updated {
			label = "updated"
		}
		fmt.Fprintf(&out, "%s %s", label, test.Recording)
		if test.Message != "" && test.Script != "" {
			fmt.Fprintf(&out, " (%s)", filepath.Base(test.Script))
		}
		for line := range strings.Lines(test.Message) {
			out.WriteString("\n     " + strings.TrimSuffix(line, "\n"))
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%d passed, %d failed", r.Passed, r.Failed)
	if r.Updated > 0 {
		fmt.Fprintf(&out, ", %d updated", r.Updated)
	}
	return truncate.SanitizeForTerminal(out.String())
}

// JUnit returns the report as JUnit XML.
func (r *Report) JUnit() []byte {
	type junitFailure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testcase struct {
		Name      string        `xml:"name,attr"`
		Classname string        `xml:"classname,attr"`
		File      string        `xml:"file,attr"`
		Time      string        `xml:"time,attr"`
		Failure   *junitFailure `xml:"failure"`
		Error     *junitFailure `xml:"error"`
	}
	var root struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   struct {
			Name     string     `xml:"name,attr"`
			Tests    int        `xml:"tests,attr"`
			Failures int        `xml:"failures,attr"`
			Errors   int        `xml:"errors,attr"`
			Time     string     `xml:"time,attr"`
			Cases    []testcase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	suite := &root.Suite
	total := 0.0
	formatSeconds := func(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }
	for _, test := range r.Tests {
		path := filepath.ToSlash(test.Recording)
		c := testcase{Name: path, Classname: "codemode", File: path, Time: formatSeconds(test.Ms)}
		if test.Script != "" {
			c.Classname = filepath.ToSlash(test.Script)
		}
		switch heading, _, _ := strings.Cut(test.Message, "\n"); test.Status {
		case Failed:
			c.Failure = &junitFailure{heading, test.Message}
			suite.Failures++
		case Invalid:
			c.Error = &junitFailure{heading, test.Message}
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, c)
		total += test.Ms
	}
	suite.Name = "codemode"
	suite.Tests = len(r.Tests)
	suite.Time = formatSeconds(total)
	data, _ := xml.MarshalIndent(&root, "", "  ") // encoding strings and numbers cannot fail
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data)
}

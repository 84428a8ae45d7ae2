package otlp

import (
	"log/slog"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// setVariables sets each NAME=VALUE in text, with the prefix OTEL_.
func setVariables(t *testing.T, text string) {
	for assignment := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

func TestEndpointAndErrors(t *testing.T) {
	for variables, expected := range map[string]string{
		"":                     "off",
		"SERVICE_NAME=a":       "off",
		"TRACES_EXPORTER=otlp": "http://localhost:4318/v1/traces",
		"EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1":                                                    "http://127.0.0.1:1/v1/traces",
		"EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:2/t": "http://127.0.0.1:2/t",
		"EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 SDK_DISABLED=TRUE":                                  "off",
		"EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 TRACES_EXPORTER=none":                               "off",
		"EXPORTER_OTLP_ENDPOINT=localhost:4318":                                                        "must be an http or https URL",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_PROTOCOL=grpc":                                             "only http/protobuf",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_TIMEOUT=5s":                                                "not a number of milliseconds",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_HEADERS=a=b,c":                                             "item 2",
	} {
		t.Run(variables, func(t *testing.T) {
			setVariables(t, variables)
			actual := "off"
			if e, err := newExporter("1", slog.New(slog.DiscardHandler)); err != nil {
				actual = err.Error()
			} else if IsEnabled() {
				actual = e.endpoint
			}
			if !strings.Contains(actual, expected) {
				t.Errorf("got %q, expected %q", actual, expected)
			}
		})
	}
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("a=b%20c, d = e=,")
	f.Add("a=%0d%0aHost: x")
	f.Fuzz(func(t *testing.T, text string) {
		header, _ := parseHeaders(text)
		for name, values := range header {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
				t.Errorf("%q gives the invalid header %q: %q", text, name, values)
			}
		}
	})
}

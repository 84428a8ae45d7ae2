package gojaunsafe

import (
	"reflect"
	"strings"
	"testing"

	"github.com/dop251/goja"
)

func TestCheckLayoutAcceptsLinkedGoja(t *testing.T) {
	if err := CheckLayout(); err != nil {
		t.Fatal(err)
	}
}

func TestCheckMirrorReportsMismatch(t *testing.T) {
	actual := reflect.TypeOf(goja.New().ToValue("é"))
	if err := checkMirror[importedString](actual); err != nil {
		t.Errorf("the correct mirror is rejected: %v", err)
	}
	for expected, err := range map[string]error{
		"field s has offset 0, expected ":           checkMirror[struct{ _, _, s string }](actual),
		"field s: type is string, expected []uint8": checkMirror[struct{ s []byte }](actual),
		"field text is missing":                     checkMirror[struct{ text string }](actual),
		"goja.importedString has size ":             checkCompleteMirror[struct{ s string }](actual),
		"goja has no counterpart":                   checkMirror[importedString](nil),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error that contains %q", err, expected)
		}
	}
}

func BenchmarkDetectLayout(b *testing.B) {
	for b.Loop() {
		if _, err := detectLayout(); err != nil {
			b.Fatal(err)
		}
	}
}

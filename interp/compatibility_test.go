package interp_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

func TestCheckCompatibilityAcceptsLinkedGoja(t *testing.T) {
	if err := interp.CheckCompatibility(); err != nil {
		t.Fatal(err)
	}
}

func TestRequiredGojaVersionEqualsGoMod(t *testing.T) {
	goMod, err := os.ReadFile("../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`github\.com/dop251/goja (\S+)`).FindSubmatch(goMod)
	if match == nil {
		t.Fatal("go.mod does not require goja")
	}
	if string(match[1]) != gojaunsafe.RequiredGojaVersion {
		t.Errorf("go.mod requires goja %s, but RequiredGojaVersion is %s", match[1], gojaunsafe.RequiredGojaVersion)
	}
}

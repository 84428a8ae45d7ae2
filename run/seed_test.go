package run_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/run"
)

func TestNewSeedUsesEveryByte(t *testing.T) {
	var union run.Seed
	for range 16 {
		for i, b := range run.NewSeed() {
			union[i] |= b
		}
	}
	for i, b := range union {
		if b == 0 {
			t.Errorf("byte %d is zero in 16 seeds", i)
		}
	}
}

func TestSeedAcceptsNumberOf64Bits(t *testing.T) {
	for _, data := range []string{`258`, `"102"`, `"0201` + strings.Repeat("0", 60) + `"`} {
		var seed run.Seed
		err := json.Unmarshal([]byte(data), &seed)
		if err != nil || seed != (run.Seed{2, 1}) {
			t.Errorf("%s: got %x, %v", data, seed, err)
		}
	}
}

func FuzzParseSeed(f *testing.F) {
	for _, text := range []string{"", "0", "xyz", strings.Repeat("f", 16), strings.Repeat("f", 17), strings.Repeat("a1", 32)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		seed, err := run.ParseSeed(text)
		if err != nil {
			return
		}
		data, _ := json.Marshal(seed)
		var decoded run.Seed
		err = json.Unmarshal(data, &decoded)
		if err != nil || decoded != seed {
			t.Errorf("%q: %s decodes as %x, %v", text, data, decoded, err)
		}
	})
}

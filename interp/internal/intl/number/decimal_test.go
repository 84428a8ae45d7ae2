package number

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestRoundAgreesWithRoundToIncrement(t *testing.T) {
	modes := []string{"ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		d := FromFloat(float64(random.IntN(40000)-20000) / 2000)
		mode := modes[random.IntN(len(modes))]
		power := random.IntN(7) - 4
		byDigits := d
		byDivision := d
		byDigits.round(power, mode)
		byDivision.roundToIncrement(1, power, mode)
		if byDigits != byDivision {
			t.Fatalf("%+v to 1e%d by %s: %+v against %+v", d, power, mode, byDigits, byDivision)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-12.50e3", ".5", "+007.", "1e", "0x10"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, ok := Parse(text)
		if !ok {
			return
		}
		expected, _ := strconv.ParseFloat(text, 64)
		got, _ := strconv.ParseFloat("0."+d.digits+"e"+strconv.Itoa(d.point), 64)
		if d.negative {
			got = -got
		}
		if got != expected {
			t.Fatalf("%q is read as %+v", text, d)
		}
	})
}

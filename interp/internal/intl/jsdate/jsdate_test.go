package jsdate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestFieldsRoundTripAcrossZoneTransitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			transition, _ := time.Unix(random.Int64N(2e9), 0).In(zone).ZoneBounds()
			at := transition.Add(time.Duration(random.Int64N(4*3600e3)-2*3600e3) * time.Millisecond)
			got := time.UnixMilli(int64(FieldsOf(at).In(zone))).In(zone)
			if got.After(at) || FieldsOf(got) != FieldsOf(at) {
				t.Fatalf("%v became %v", at, got)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2026-03-05T23:30:00.123+01:00", "Thu, 05 Mar 2026 08:09:10 GMT-0500 (EST)", "3/5/26 1:02 PM", "-000001-01"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ms := Parse(text, time.UTC)
		if math.IsNaN(ms) {
			return
		}
		if ms != math.Trunc(ms) || math.Abs(ms) > maxTime {
			t.Fatalf("Parse(%q) = %v, which is not a valid time value", text, ms)
		}
		if at := time.UnixMilli(int64(ms)).UTC(); 0 <= at.Year() && at.Year() <= 9999 && Parse(at.Format(time.RFC3339Nano), time.UTC) != ms {
			t.Fatalf("Parse(%q) = %v, which does not round-trip", text, at)
		}
	})
}

package number

import (
	"maps"
	"slices"
	"strings"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// Units lists the simple units.
func Units() []string {
	all := slices.Sorted(maps.Keys(cldr.Load("en").Units["long"]))
	return slices.DeleteFunc(all, func(name string) bool { return strings.Contains(name, "-per-") })
}

// IsUnit reports whether a name is a simple unit, or two of them joined by "-per-".
func IsUnit(name string) bool {
	known := cldr.Load("en").Units["long"]
	isSimple := func(name string) bool { return known[name].Patterns != nil && !strings.Contains(name, "-per-") }
	numerator, denominator, isCompound := strings.Cut(name, "-per-")
	return isSimple(numerator) && (!isCompound || isSimple(denominator))
}

func getUnitPatterns(locale *cldr.Locale, name, width string) cldr.PluralForms {
	units := locale.Units[width]
	if unit, ok := units[name]; ok {
		return unit.Patterns
	}
	numerator, denominator, _ := strings.Cut(name, "-per-")
	per := units[denominator].Per
	if per == "" {
		singular := strings.TrimSpace(strings.Replace(units[denominator].Patterns.Select("one"), "{0}", "", 1))
		per = strings.Replace(locale.Per[width], "{1}", singular, 1)
	}
	patterns := cldr.PluralForms{}
	for category, pattern := range units[numerator].Patterns {
		patterns[category] = strings.Replace(per, "{0}", pattern, 1)
	}
	return patterns
}

package datetime

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a worker cannot open the system's zone files

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A Zone is a time zone with its names.
type Zone struct {
	ID        string // as resolvedOptions reports it
	key       string // the key in cldr.ZoneNames.Names
	location  *time.Location
	metazones []cldr.Metazone
}

var zonesByKey sync.Map // maps Zone.key to a *Zone

// LoadZone finds a zone by its IANA name in any letter case, or by an offset such as +05:30.
func LoadZone(name string) (*Zone, bool) {
	if strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") {
		return parseOffsetZone(name)
	}
	z := &Zone{ID: "UTC", key: "Etc/UTC", location: time.UTC}
	if name == "UTC" { // avoids decoding the zone table in the common case
		return z, true
	}
	table := cldr.TimeZones()
	z.key = table.IDs[strings.ToLower(name)]
	if cached, ok := zonesByKey.Load(z.key); ok {
		return cached.(*Zone), true
	}
	var err error
	z.location, err = time.LoadLocation(z.key)
	if err != nil || z.key == "" {
		return nil, false
	}
	z.metazones = table.Metazones[z.key]
	if z.key != "Etc/UTC" && z.key != "Etc/GMT" {
		z.ID = z.key
	}
	zonesByKey.Store(z.key, z)
	return z, true
}

func parseOffsetZone(name string) (*Zone, bool) {
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		t, err := time.Parse(layout, name)
		if _, offset := t.Zone(); err == nil && max(offset, -offset) < 24*60*60 && !strings.HasSuffix(name, "60") {
			z := &Zone{ID: t.Format("-07:00"), location: time.FixedZone("", offset)}
			if offset == 0 {
				z.metazones = cldr.TimeZones().Metazones["Etc/GMT"]
			}
			return z, true
		}
	}
	return nil, false
}

// LocalZone returns the Zone for time.Local. If time.Local has no IANA name, the zone is displayed as a UTC offset.
func LocalZone() *Zone {
	if z, ok := LoadZone(time.Local.String()); ok {
		return z
	}
	return &Zone{ID: time.Local.String(), location: time.Local}
}

// LongName returns the English name that Date.prototype.toString displays. It uses the zone's current names,
// regardless of the year of instant.
func (z *Zone) LongName(instant time.Time) string {
	if z.key == "Etc/UTC" {
		return "Coordinated Universal Time"
	}
	// Any date after the last known rule change has the current name and offsets.
	january := time.Date(2200, time.January, 1, 0, 0, 0, 0, z.location)
	locale := cldr.Load("en")
	daylightIndex := z.getDaylightIndex(instant.In(z.location))
	if name := z.lookUpName(locale, january, cldr.Long, daylightIndex); name != "" {
		return name
	}
	_, winter := january.Zone()
	_, summer := january.AddDate(0, 6, 0).Zone()
	return formatOffset(locale, [...]int{min(winter, summer), max(winter, summer)}[daylightIndex], true)
}

// formatName returns the zone's name in the style of t. instant must be in z.location.
func (z *Zone) formatName(locale *cldr.Locale, t token, instant time.Time) string {
	if t.letter == 'z' {
		if name := z.lookUpName(locale, instant, t.width(), z.getDaylightIndex(instant)); name != "" {
			return name
		}
	}
	_, offset := instant.Zone()
	return formatOffset(locale, offset, t.width() == cldr.Long)
}

// lookUpName returns the localized name of the zone or its metazone, or "" if the locale has none.
func (z *Zone) lookUpName(locale *cldr.Locale, instant time.Time, width cldr.Width, daylightIndex int) string {
	names := locale.Zones.Names
	return cmp.Or(names[z.key][width][daylightIndex], names[z.findMetazone(instant).Name][width][daylightIndex])
}

// getDaylightIndex returns 0 during standard time and 1 during daylight saving time.
func (z *Zone) getDaylightIndex(instant time.Time) int {
	daylight := instant.IsDST()
	if fixed := z.findMetazone(instant).DaylightOffset; fixed != nil {
		_, offset := instant.Zone()
		daylight = offset == *fixed
	}
	if daylight {
		return 1
	}
	return 0
}

func (z *Zone) findMetazone(instant time.Time) cldr.Metazone {
	for _, m := range z.metazones {
		if m.From <= instant.Unix() && instant.Unix() < m.To {
			return m
		}
	}
	return cldr.Metazone{}
}

// formatOffset formats offset, in seconds, as in "GMT-5", or as in "GMT-05:00" if long is set.
func formatOffset(locale *cldr.Locale, offset int, long bool) string {
	source := locale.Zones.Offset[0]
	if offset < 0 {
		source = locale.Zones.Offset[1]
		offset = -offset
	}
	start := strings.IndexByte(source, 'H')
	end := strings.LastIndex(source, "mm")
	separator := strings.TrimLeft(source[start:end], "H")
	digits := fmt.Sprint(offset / 3600)
	if long {
		digits = fmt.Sprintf("%02d", offset/3600)
	}
	if long || offset%3600 != 0 {
		digits += fmt.Sprintf("%s%02d", separator, offset/60%60)
	}
	if offset%60 != 0 {
		digits += fmt.Sprintf("%s%02d", separator, offset%60)
	}
	return source[:start] + digits + source[end+len("mm"):]
}

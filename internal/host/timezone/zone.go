// Package timezone names the machine's time zone, which Go knows only as "Local".
package timezone

import (
	"os"
	"strings"
	"sync"
	"time"
)

// Local returns the zone's IANA name, or "Local" where the system does not give one, as Windows does not.
var Local = sync.OnceValue(func() string {
	name, set := os.LookupEnv("TZ")
	name = strings.TrimPrefix(name, ":")
	if !set || strings.HasPrefix(name, "/") {
		path := name
		if !set {
			path = "/etc/localtime"
		}
		if target, err := os.Readlink(path); err == nil {
			path = target
		}
		var found bool
		_, name, found = strings.Cut(path, "zoneinfo/")
		if !found {
			return unnamed()
		}
		name = strings.TrimPrefix(name, "posix/")
	}
	if name == "" || name == "UTC" || name == "Etc/UTC" {
		return "UTC"
	} else if _, err := time.LoadLocation(name); err != nil {
		return unnamed()
	}
	return name
})

func unnamed() string {
	if start, end := time.Now().ZoneBounds(); start.IsZero() && end.IsZero() && time.Now().Format("-0700") == "+0000" {
		return "UTC"
	}
	return "Local"
}

// Package origin compares URL origins, to decide whether credentials for one URL may be sent to another.
package origin

import (
	"net/url"
	"strings"
)

// Same reports whether a and b have the same scheme, host and port. It ignores the case of the host and default ports.
func Same(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		if u.Scheme == "https" {
			return strings.TrimSuffix(u.Host, ":443")
		}
		return strings.TrimSuffix(u.Host, ":80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(host(a), host(b))
}

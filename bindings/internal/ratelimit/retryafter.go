package ratelimit

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxRetryAfter bounds a parsed delay, so that arithmetic on it cannot overflow.
const maxRetryAfter = 365 * 24 * time.Hour

// ParseRetryAfter returns the delay of the Retry-After header, which holds seconds or an HTTP date.
// A date is relative to the Date header if there is one, since the server's clock may differ from now.
// ok is false if the header is absent or malformed.
func ParseRetryAfter(header http.Header, now time.Time) (delay time.Duration, ok bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if strings.Trim(value, "0123456789.") == "" {
		seconds, err := strconv.ParseFloat(value, 64) // Some servers send a fraction.
		if err != nil {
			return 0, false
		}
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	retryAt, err := parseDate(value)
	if err != nil {
		return 0, false
	}
	if serverTime, err := parseDate(header.Get("Date")); err == nil {
		now = serverTime
	}
	return min(max(retryAt.Sub(now), 0), maxRetryAfter), true
}

// parseDate accepts the three formats of an HTTP date, and the numeric zone that mail libraries write.
func parseDate(value string) (time.Time, error) {
	if date, err := http.ParseTime(value); err == nil {
		return date, nil
	}
	return time.Parse(time.RFC1123Z, value)
}

package cldr

// Zones is the locale-independent time zone data.
type Zones struct {
	IDs       map[string]string     // the canonical name for each name in lower case
	Metazones map[string][]Metazone // by canonical name, in chronological order
	Listed    []string              // what Intl.supportedValuesOf lists
}

// A Metazone is a period during which a zone uses a shared set of names, such as "Central European Time".
type Metazone struct {
	Name           string
	From, To       int64 // Unix seconds
	DaylightOffset *int  // set if the IANA database uses negative daylight saving time, as for Ireland
}

var zones lazyTable[Zones]

// TimeZones returns the table of zones.
func TimeZones() *Zones { return zones.load("zones") }

package rawjson

// The placeholders of partial JSON, which describes a value whose parts are not all known. Its other strings have no NUL.
const (
	// PlaceholderPrefix is the start of every placeholder.
	PlaceholderPrefix = `"\u0000`
	// AnyValue stands for a value of any type.
	AnyValue = PlaceholderPrefix + `"`
	// AnyValueOrAbsent is like AnyValue, but an object may also lack the member.
	AnyValueOrAbsent = PlaceholderPrefix + `?"`
	// AnyMembersKey is the key of a member that stands for any number of further members. Its value is AnyValueOrAbsent.
	AnyMembersKey = "\x00"
)

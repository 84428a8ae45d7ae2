package catalog

import "github.com/codemode/codemode/internal/rawjson"

// An Effect says what a call of a tool can do to the data behind it. A write is a call whose tool is not ReadOnly.
type Effect string

// The effects.
const (
	ReadOnly    Effect = "read-only"
	Additive    Effect = "additive"    // adds data, and changes or deletes none
	Destructive Effect = "destructive" // may change or delete data
)

// An EffectOrigin says where the Effect of a tool comes from.
type EffectOrigin string

// The origins.
const (
	Declared  EffectOrigin = "declared" // an annotation, an HTTP method or a Go field
	Inferred  EffectOrigin = "inferred" // the name or the start of the description
	Defaulted EffectOrigin = "default"  // nothing shows the effect
)

// IsWrite reports whether a call of the tool may have a side effect.
func (t *Tool) IsWrite() bool { return t.Effect != ReadOnly }

// A hint is the value of a boolean annotation, which may be absent.
type hint int

const (
	hintAbsent hint = iota
	hintFalse
	hintTrue
)

// getHint also accepts a boolean in quotes, which some servers send.
func getHint(object []byte, name string) hint {
	switch string(rawjson.Get(object, name)) {
	case "true", `"true"`:
		return hintTrue
	case "false", `"false"`:
		return hintFalse
	}
	return hintAbsent
}

// setEffect applies the MCP annotations of the tool, and infers what they leave open.
func (t *Tool) setEffect(annotations []byte) {
	t.Idempotent = getHint(annotations, "idempotentHint") == hintTrue
	readOnly := getHint(annotations, "readOnlyHint")
	destructive := getHint(annotations, "destructiveHint")
	t.EffectOrigin = Declared
	switch {
	case readOnly == hintTrue: // the specification gives destructiveHint a meaning only without it
		t.Effect = ReadOnly
	case destructive == hintTrue:
		t.Effect = Destructive
	case destructive == hintFalse:
		t.Effect = Additive
		if effect, _ := InferEffect(t.Name, t.Description); effect == ReadOnly && readOnly == hintAbsent {
			t.Effect = ReadOnly
			t.EffectOrigin = Inferred
		}
	default:
		t.Effect, t.EffectOrigin = InferEffect(t.Name, t.Description)
		if t.Effect == ReadOnly && readOnly == hintFalse {
			t.Effect = Destructive
			t.EffectOrigin = Defaulted
		}
	}
}

package run

// A Root is a directory or file that a client works in, which servers may ask for.
type Root struct {
	URI  string `json:"uri"` // a file:// URL
	Name string `json:"name,omitempty"`
}

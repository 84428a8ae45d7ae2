package config

// ListVariables returns the names of the environment variables that e refers to, possibly with duplicates.
func (e *Entry) ListVariables() (names []string) {
	var collect func(r reference) string
	collect = func(r reference) string {
		switch r.source {
		case "env", "secret":
			names = append(names, r.name)
		case "input":
			names = append(names, FormatInputVariable(r.name))
		}
		replaceReferences(r.fallback, "", collect)
		return r.literal
	}
	e.RewriteStrings(func(text string) string { return replaceReferences(text, "$${", collect) })
	return names
}

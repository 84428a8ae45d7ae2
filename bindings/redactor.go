package bindings

import (
	"slices"
	"sync"

	"github.com/codemode/codemode/internal/redact"
)

// A Redactor holds the secrets of a set of sources and masks them in text and JSON. It is safe for concurrent use.
type Redactor struct {
	*redactorState
	scope uint64 // 0 unless it comes from NewScope
}

// redactorState is what the scopes of a Redactor share.
type redactorState struct {
	parent  *Redactor
	matcher *redact.Redactor

	mu        sync.Mutex
	byOwner   map[secretOwner]Secrets // the zero key has the secrets that belong to no owner
	masked    []string                // what matcher has
	lastScope uint64
}

type secretOwner struct {
	scope uint64
	name  string
}

// Secrets are the confidential values of one owner, such as a server.
type Secrets struct {
	Masked  []string // masked in results, errors, logs and recordings
	Private []string // masked only in recordings, because a live result may hold them as ordinary data
}

// NewRedactor returns a Redactor without secrets of its own. It also masks those of parent, which may be nil.
func NewRedactor(parent *Redactor) *Redactor {
	return &Redactor{redactorState: &redactorState{parent: parent, matcher: redact.New(), byOwner: map[secretOwner]Secrets{}}}
}

// NewScope returns a view of r whose owners are distinct from all others, so that two versions of a server can
// both set their secrets.
func (r *Redactor) NewScope() *Redactor {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastScope++
	return &Redactor{redactorState: r.redactorState, scope: r.lastScope}
}

// CloseScope removes the owners of a view from NewScope. Their secrets stay masked, since earlier results may hold them.
func (r *Redactor) CloseScope() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for owner, secrets := range r.byOwner {
		if owner.scope == r.scope {
			delete(r.byOwner, owner)
			r.addUnowned(secrets)
		}
	}
}

// Set replaces the secrets of each owner in the map.
func (r *Redactor) Set(byOwner map[string]Secrets) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isChanged := false
	for name, secrets := range byOwner {
		owner := secretOwner{r.scope, name}
		isChanged = isChanged || len(r.byOwner[owner].Masked) > 0 || !containsAll(r.masked, secrets.Masked)
		r.byOwner[owner] = secrets
	}
	if isChanged {
		r.rebuildMatcher()
	}
}

// Add masks further values that belong to no owner, such as the bearer tokens of callers.
func (r *Redactor) Add(values []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	values = redact.FilterSecrets(values)
	if !containsAll(r.byOwner[secretOwner{}].Masked, values) {
		r.addUnowned(Secrets{Masked: values})
		r.rebuildMatcher()
	}
}

func containsAll(sorted, values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool {
		_, found := slices.BinarySearch(sorted, value)
		return !found
	})
}

// addUnowned requires r.mu.
func (r *Redactor) addUnowned(added Secrets) {
	existing := r.byOwner[secretOwner{}]
	r.byOwner[secretOwner{}] = Secrets{Masked: mergeDistinct(existing.Masked, added.Masked), Private: mergeDistinct(existing.Private, added.Private)}
}

// mergeDistinct returns the values of lists, sorted and without duplicates.
func mergeDistinct(lists ...[]string) []string {
	merged := slices.Concat(lists...)
	slices.Sort(merged)
	return slices.Compact(merged)
}

// rebuildMatcher requires r.mu.
func (r *Redactor) rebuildMatcher() {
	var lists [][]string
	for _, secrets := range r.byOwner {
		lists = append(lists, secrets.Masked)
	}
	masked := mergeDistinct(lists...)
	if !slices.Equal(masked, r.masked) {
		r.masked = masked
		r.matcher.Set(slices.Clone(masked)...)
	}
}

// ListSecrets returns every value that a recording must not hold, sorted. Those of the parent are left out.
func (r *Redactor) ListSecrets() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lists [][]string
	for _, secrets := range r.byOwner {
		lists = append(lists, secrets.Masked, secrets.Private)
	}
	return slices.DeleteFunc(mergeDistinct(lists...), func(value string) bool { return value == "" })
}

// Text returns text with every secret masked.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	return r.parent.Text(r.matcher.Text(text))
}

// LogText is like Text, but masks a plain password wherever it is a whole word. It is for a server's log output.
func (r *Redactor) LogText(text string) string {
	if r == nil {
		return text
	}
	return r.parent.LogText(r.matcher.Strict().Text(text))
}

// JSON returns data with every secret masked, and as valid as it was. It returns data itself if it holds no secret.
func (r *Redactor) JSON(data []byte) []byte {
	if r == nil {
		return data
	}
	return r.parent.JSON(r.matcher.JSON(data))
}

// Package secrets detects credentials in a server's configuration and in the process environment.
//
// secrets.go takes settings apart, hints.go classifies names, and values.go decides where a value is masked.
package secrets

import (
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
)

// Collector accumulates the credentials in one server's settings, detected by name, value pattern and nested content.
// They are redacted from every result, so a false negative is a leak and a false positive corrupts data.
type Collector struct {
	found []string
	depth int
}

// maxInspectDepth bounds values within values, such as a URL in JSON in an argument.
const maxInspectDepth = 6

// Inspect collects the credentials in text, the value of the variable, header, flag or key called name.
func (s *Collector) Inspect(name, text string) {
	text = strings.TrimSpace(text)
	if text == "" || s.depth > maxInspectDepth {
		return
	}
	s.depth++
	defer func() { s.depth-- }()
	hint := classifyName(name)
	switch scheme, credential := redact.CutScheme(name, text); {
	case strings.Contains(text, "PRIVATE KEY-----") && text[0] != '{':
		for _, line := range strings.Fields(strings.ReplaceAll(text, `\n`, "\n")) {
			if len(line) >= 20 && !strings.Contains(line, "-----") {
				s.found = append(s.found, line)
			}
		}
	case text[0] == '{' && rawjson.Valid([]byte(text)):
		for key, member := range rawjson.Members([]byte(text)) {
			if member[0] == '"' {
				member = []byte(rawjson.Text(member))
			}
			s.Inspect(string(key), string(member))
		}
	case scheme == "bearer" || scheme != "" && hint >= maybeSecret: // Other scheme names also occur in plain text.
		s.Inspect("secret", credential)
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && scheme == "basic" {
			user, password, _ := strings.Cut(string(pair), ":")
			s.inspectCredentials(user, password)
		}
	case strings.Contains(text, "://") && !strings.ContainsAny(text, " ;"):
		s.inspectURL(text, hint >= maybeSecret || hint == secretURL)
	default:
		s.collectValue(name, text, hint)
		if first, last, _ := strings.Cut(text, " "); hint >= maybeSecret && isWord(first) && !strings.Contains(last, " ") && maybeSecret.matchesValue(last) {
			s.collectValue(first, last, maybeSecret)
		}
		s.inspectParts(text, hint)
	}
}

// inspectParts splits text as a header line, cookie, connection string or shell command line, and inspects each part.
func (s *Collector) inspectParts(text string, hint hint) {
	name, rest, _ := strings.Cut(text, ":")
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '&' || r == ',' || r == '\n' })
	switch words := strings.Fields(text); {
	case isIdentifier(name) && classifyName(name) >= sessionID:
		s.Inspect(name, rest)
	case len(parts) > 1:
		for _, part := range parts {
			s.inspectAssignment(part, hint)
		}
	case len(words) > 1:
		s.InspectArguments(words)
	case strings.Contains(rest, "@tcp("): // MySQL's user:password@tcp(host)/database
		s.inspectCredentials(name, rest[:strings.LastIndex(rest, "@")])
	case strings.Contains(strings.TrimRight(text, "="), "="):
		s.inspectAssignment(text, hint)
	}
}

// inspectAssignment inspects NAME=VALUE or a bare value. If outer marks a secret, a long value matches under any name.
func (s *Collector) inspectAssignment(text string, outer hint) {
	name, content, ok := strings.Cut(strings.TrimSpace(text), "=")
	if !ok || !isIdentifier(name) || strings.Trim(content, "=") == "" {
		name = ""
		content = text
	}
	content = strings.Trim(content, `"' `)
	if outer >= maybeSecret && len(content) >= 16 && maybeSecret.matchesValue(content) {
		name = "secret"
	}
	s.Inspect(name, content)
}

// InspectArguments collects the credentials in command-line arguments.
func (s *Collector) InspectArguments(args []string) {
	previous := ""
	for _, arg := range args {
		isValue := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && !strings.HasPrefix(arg, "-")
		switch {
		case previous == "-c" && strings.Contains(arg, " "): // a shell's command line
			s.InspectArguments(strings.Fields(arg))
		case strings.EqualFold(previous, "bearer"):
			s.Inspect("secret", strings.Trim(arg, `"'`))
		case isValue && classifyName(previous) != noHint && !strings.HasPrefix(previous, "--no-"): // A boolean flag has no value.
			s.Inspect(previous, strings.Trim(arg, `"'`))
		case isHighEntropy(arg) && isIdentifier(arg): // The preceding argument marks its position in a command line.
			s.collectValue(previous, arg, noHint)
		default:
			s.inspectAssignment(arg, noHint)
		}
		previous = arg
	}
}

// InspectHeader is like Inspect, but also matches hexadecimal values, which in a header are usually keys.
func (s *Collector) InspectHeader(name, text string) {
	if classifyName(name) == noHint && (isKeyLike(text) || isHighEntropy(text)) && !isUUID(text) {
		name = "secret"
	}
	s.Inspect(name, text)
}

func (s *Collector) inspectURL(text string, pathMayBeSecret bool) {
	user, password, rest := cutUserInfo(text)
	s.inspectCredentials(user, password)
	rest, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, content, _ := strings.Cut(pair, "=")
		content = unescapePath(content)
		if pathMayBeSecret && classifyName(name) == noHint && isHighEntropy(content) {
			name = "secret"
		}
		s.Inspect(name, content)
	}
	segments := strings.Split(rest, "/")
	for i, segment := range segments[1:] {
		switch {
		case HasTokenPrefix(segment) || pathMayBeSecret && isHighEntropy(segment):
			s.found = append(s.found, segment)
		case pathMayBeSecret && len(segment) >= 20 && isHex(strings.ReplaceAll(segment, "-", "")):
			// The segment may be a workspace ID that results contain, so it is redacted only with its URL prefix.
			s.found = append(s.found, strings.Join(segments[:i+2], "/"))
		}
	}
}

// cutUserInfo splits address into the user, the password, and the remainder from the host onward.
// url.Parse rejects or misparses unescaped passwords, which database drivers often accept.
func cutUserInfo(address string) (user, password, rest string) {
	scheme, rest, _ := strings.Cut(address, "://")
	at := strings.LastIndex(rest, "@")
	for at >= 0 { // An @ in a query's value counts only if there is no other.
		query := strings.LastIndex(rest[:at], "?")
		if query < 0 || !strings.Contains(rest[query:at], "=") || !strings.Contains(rest[:query], "@") {
			break
		}
		at = strings.LastIndex(rest[:query], "@")
	}
	if at < 0 {
		return "", "", rest
	}
	user, password, _ = strings.Cut(rest[:at], ":")
	if strings.ContainsAny(user, "/?#[") {
		return "", "", rest
	}
	// Digits before a delimiter are a port, unless the URL is a database URL with a valid host after the @.
	if end := strings.IndexAny(password, "/?#"); end >= 0 && strings.Trim(password[:end], "0123456789") == "" {
		_, hostErr := url.Parse("//" + rest[at+1:])
		hasPaths := slices.Contains([]string{"http", "https", "ws", "wss", "file"}, strings.ToLower(scheme))
		if hasPaths || hostErr != nil || strings.Contains(password, "=") {
			return "", "", rest
		}
	}
	return user, password, rest[at+1:]
}

func (s *Collector) inspectCredentials(user, password string) {
	if len(user) >= 20 && maybeSecret.matchesValue(user) && !strings.ContainsAny(user, ".@%") {
		s.found = append(s.found, user)
	}
	if password == "" {
		return
	}
	decoded := unescapePath(password)
	if !definitelySecret.matchesValue(decoded) || definitelySecret.mayBeData(decoded) {
		if user == "" || user == decoded { // postgres:postgres is also an owner and a group
			s.addCredential("", decoded)
		} else {
			s.addCredential(user+":", decoded)
		}
		return
	}
	s.Inspect("password", decoded)
	s.Add(password)
}

func unescapePath(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// ListSecrets returns the collected secrets, sorted. A password that equals the server, user or database name becomes a
// common redact.Credential.
func (s *Collector) ListSecrets(server upstream.Config) []string {
	names := []string{server.Name}
	for name, text := range server.Env {
		name = strings.ToUpper(name)
		if classifyName(name) == notSecret || strings.HasSuffix(name, "DB") || strings.HasSuffix(name, "DATABASE") || strings.HasSuffix(name, "USER") {
			names = append(names, text)
		}
	}
	for _, text := range slices.Concat(server.Args, slices.Collect(maps.Values(server.Env)), []string{server.URL}) {
		if _, rest, isURL := strings.Cut(text, "://"); isURL {
			rest, _, _ = strings.Cut(rest, "?")
			user, _, _ := strings.Cut(rest, ":")
			names = append(names, user, rest[strings.LastIndex(rest, "/")+1:])
		}
	}
	var found []string
	for _, secret := range s.found {
		credential, isCredential := redact.DecodeCredential(secret)
		if !isCredential {
			credential = redact.Credential{Value: secret}
		}
		if isCredential && slices.Contains(s.found, credential.Value) && !isWord(credential.Value) {
			continue // masked everywhere
		}
		if isWord(credential.Value) && slices.Contains(names, credential.Value) {
			credential.IsCommon = true
		} else if !isCredential {
			found = append(found, secret)
			continue
		}
		found = append(found, credential.Encode())
		for _, name := range listReferringNames(server, credential) {
			credential.Name = name
			found = append(found, credential.Encode())
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// listReferringNames returns the variables and headers of server that get the value of credential under another name,
// as LOGIN does in LOGIN=${SERVICE_PASSWORD}.
func listReferringNames(server upstream.Config, credential redact.Credential) (names []string) {
	if credential.IsCommon {
		return nil
	}
	for _, settings := range []map[string]string{server.Env, server.Headers} {
		for name, text := range settings {
			if text == credential.Value && classifyName(name) != notSecret {
				names = append(names, name)
			}
		}
	}
	return names
}

// FindInherited returns the credentials in the process environment, which local servers inherit and may print.
// The configuration does not reference them, so a value without the pattern of a secret counts only in a credential position.
func FindInherited() []string {
	s := Collector{found: []string{}}
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		hint := classifyName(name)
		hasUserInfo := strings.Contains(text, "://") && strings.Contains(text, "@")
		if hint == definitelySecret && isPasswordName(name) || len(text) >= 12 && (hint >= maybeSecret || HasTokenPrefix(text) || hasUserInfo) {
			s.Inspect(name, text)
		}
	}
	for i, secret := range s.found {
		credential, isCredential := redact.DecodeCredential(secret)
		if isCredential {
			credential.IsCommon = len(credential.Value) < 12 || isWord(credential.Value)
			s.found[i] = credential.Encode()
		} else if len(secret) < 12 || !strings.ContainsFunc(secret, isDigit) && !isHighEntropy(secret) {
			s.found[i] = redact.Credential{Value: secret, IsCommon: true}.Encode()
		}
	}
	return s.found
}

// Add collects values without inspecting them.
func (s *Collector) Add(values ...string) { s.found = append(s.found, values...) }

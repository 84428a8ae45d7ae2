package redact

import (
	"bytes"
	"slices"
	"strings"
)

// A Credential is a secret whose value may also be ordinary data, such as a password that is a word or a number.
// It is masked only in a credential position: after Name or a name such as "password", or as the password of a URL.
type Credential struct {
	Name  string // of its variable, header or flag, or a user name and a colon; may be empty
	Value string

	// IsCommon says that Value is so frequent that even a strict Redactor masks it only in a credential position.
	IsCommon bool
}

// The separators of an encoded Credential. No name, and no secret in a setting, contains them.
const (
	credentialSeparator       = "\x00"
	commonCredentialSeparator = "\x00\x00"
)

// Encode returns c as an element of a list of secrets.
func (c Credential) Encode() string {
	if c.IsCommon {
		return c.Name + commonCredentialSeparator + c.Value
	}
	return c.Name + credentialSeparator + c.Value
}

// EncodePassword returns password as an element of a list of secrets: a Credential if it is plain, else itself.
func EncodePassword(password string) string {
	if password == "" || !IsPlain(password) {
		return password
	}
	return Credential{Value: password, IsCommon: IsPlaceholder(password)}.Encode()
}

// EncodeHeader returns the value of a header that may be a secret as an element of a list of secrets. It is a Credential
// if the header's name does not mark a secret and the value is plain or consists of words, as a workspace's name does.
func EncodeHeader(name, value string) string {
	scheme, value := CutScheme(name, value)
	isWords := strings.Contains(value, "-") && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-") == ""
	if len(value) < MinLength || scheme != "" || isCredentialName(strings.ToLower(name)) || !IsPlain(value) && !isWords {
		return value
	}
	return Credential{Name: name, Value: value, IsCommon: IsPlaceholder(value)}.Encode()
}

// DecodeCredential reverses Encode. ok is false for any other secret.
func DecodeCredential(secret string) (c Credential, ok bool) {
	c.Name, c.Value, ok = strings.Cut(secret, credentialSeparator)
	c.Value, c.IsCommon = strings.CutPrefix(c.Value, credentialSeparator)
	return c, ok
}

// listPrefixes returns the usual texts before the value of c in a file. Inside base64, only these mark a credential position.
func (c *Credential) listPrefixes() []string {
	switch {
	case c.Name == "":
		return nil
	case strings.HasSuffix(c.Name, ":"):
		return []string{"://" + c.Name}
	}
	return []string{c.Name + "=", c.Name + `="`, c.Name + "='", c.Name + ": ", c.Name + `: "`, c.Name + `": "`, c.Name + `":"`}
}

// contextLength is how many bytes before a value decide whether it is in a credential position.
const contextLength = 160

// isAtCredentialPosition reports whether the value of c stands as a credential between before and after.
func (c *Credential) isAtCredentialPosition(before, after []byte) bool {
	if isURLPassword(before, after) {
		return true
	}
	if len(after) > 1 && strings.IndexByte("-_./", after[0]) >= 0 && isAlphanumeric(after[1]) || len(after) > 0 && isAlphanumeric(after[0]) {
		return false // a prefix of another value
	}
	if bytes.HasSuffix(before, []byte(" -p")) || strings.HasSuffix(c.Name, ":") && endsWithName(before, c.Name) {
		return true
	}
	before, separator := cutSeparator(before)
	if endsWithName(before, "value") || endsWithName(before, "is") { // {"name": "PASSWORD", "value": ...}
		before = bytes.TrimSuffix(before, getLastName(before))
		before, _ = cutSeparator(before)
		separator = ":"
	}
	if separator == "" || strings.Contains(separator, "\n") {
		return false
	}
	name := strings.ToLower(string(getLastName(before)))
	isAssignment := strings.ContainsAny(separator, "=:>") && !strings.Contains(separator, ",")
	switch {
	case strings.EqualFold(name, c.Value) && isCredentialName(name): // password=password is source code
		return false
	case c.Name != "" && endsWithName(before, c.Name):
		return true
	case name == "key" || name == "auth":
		return len(c.Value) >= 20 && (separator == "=" || separator == " ")
	case !isCredentialName(name):
		return false
	case isAssignment || name[0] == '-' || name == "bearer":
		return true
	}
	// In prose, an unquoted word after "password" is part of the sentence.
	return !strings.Contains(separator, ",") && (strings.TrimSpace(separator) != "" || strings.ContainsAny(c.Value, "0123456789"))
}

// isURLPassword reports whether before ends with "scheme://user:" and after starts with the host.
func isURLPassword(before, after []byte) bool {
	if bytes.HasPrefix(after, []byte("%40")) {
		return len(before) >= 3 && bytes.EqualFold(before[len(before)-3:], []byte("%3A"))
	}
	if !bytes.HasPrefix(after, []byte("@")) || !bytes.HasSuffix(before, []byte(":")) {
		return false
	}
	slash := bytes.LastIndexAny(before, "/ \n")
	return bytes.HasPrefix(after, []byte("@tcp(")) || slash > 0 && bytes.HasSuffix(bytes.ReplaceAll(before[:slash+1], []byte(`\`), nil), []byte("://"))
}

// cutSeparator splits off the quotes, whitespace and assignment operators at the end of text, and decodes their escapes.
func cutSeparator(text []byte) (rest []byte, separator string) {
	for len(text) > 0 {
		switch last := text[len(text)-1]; {
		case strings.IndexByte(" \t\r\n\"'`\\=:>,|*", last) >= 0:
			separator = string(last) + separator
			text = text[:len(text)-1]
		case len(text) > 1 && isEscapedLineBreak(text[len(text)-2:]):
			separator = "\n" + separator
			text = text[:len(text)-2]
		case len(text) > 2 && bytes.EqualFold(text[len(text)-3:], []byte("%3D")):
			separator = "=" + separator
			text = text[:len(text)-3]
		default:
			return text, separator
		}
	}
	return text, separator
}

// getLastName returns the name of a variable, header or flag at the end of text.
func getLastName(text []byte) []byte {
	start := len(text)
	for start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == '_' || text[start-1] == '-') {
		start--
	}
	return text[start:]
}

// endsWithName reports whether text ends with name as a whole word, in any letter case.
func endsWithName(text []byte, name string) bool {
	start := len(text) - len(name)
	return start >= 0 && strings.EqualFold(string(text[start:]), name) && !endsWithWord(text[:start])
}

// isCredentialName reports whether the lowercase name ends with a word that introduces a credential.
func isCredentialName(name string) bool {
	lastWord := name[strings.LastIndexAny(name, "_-")+1:]
	joined := strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")
	suffixes := []string{"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "credential", "credentials", "authorization"}
	return slices.Contains([]string{"pass", "pwd", "pw", "bearer"}, lastWord) ||
		slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(joined, suffix) })
}

package secrets

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/redact"
)

// collectValue collects text, the whole value of the setting called name, if it is a secret. A value that may also be
// ordinary data becomes a redact.Credential, which is masked only in a credential position.
func (s *Collector) collectValue(name, text string, hint hint) {
	isPassword := hint == definitelySecret && isPasswordName(name)
	// A token is rarely the name of something else, unless it is a single word or a number.
	isToken := hint == definitelySecret && !isPassword && len(text) >= 8 && !isNumber(text) && strings.ContainsFunc(text, isNotLetter)
	switch {
	case HasTokenPrefix(text):
		s.Add(text)
	case hint.matchesValue(text) && (isToken || !hint.mayBeData(text)):
		s.Add(text)
	case hint.matchesValue(text), hint == definitelySecret && len(text) >= redact.MinLength && isNumber(text):
		s.addCredential(name, text)
	case (isPassword || strings.HasSuffix(strings.ToLower(name), "secret")) && !isKeyword(text) && !isPath(text) && !strings.Contains(text, "${"):
		s.addCredential(name, text)
	}
}

func (s *Collector) addCredential(name, text string) {
	name = strings.TrimLeft(name, "-")
	if name == "secret" || name == "password" { // every Credential is masked after these
		name = ""
	}
	s.Add(redact.Credential{Name: name, Value: text, IsCommon: redact.IsPlaceholder(text)}.Encode())
}

// mayBeData reports whether text, a secret under a name classified as h, may also occur as ordinary data.
func (h hint) mayBeData(text string) bool {
	switch h {
	case definitelySecret:
		return redact.IsPlain(text) && (len(text) < 12 || classifyName(text) != definitelySecret)
	case maybeSecret, sessionID:
		return redact.IsPlain(text) || isPhrase(text)
	}
	return true // without a name that marks it, a random text is as likely the id of a document
}

// isPhrase reports whether text consists of several words and small numbers, as a slug, a path or an e-mail address does.
func isPhrase(text string) bool {
	parts := strings.FieldsFunc(text, func(r rune) bool { return !isLetter(r) && !isDigit(r) })
	return len(parts) > 1 && !isUUID(text) && !slices.ContainsFunc(parts, func(part string) bool {
		return !redact.IsPlain(part) || hasInterleavedDigits(part) || isNumber(part) && len(part) > 8
	})
}

func isPasswordName(name string) bool {
	for word := range fuzzy.Words(name) {
		word = strings.ToLower(word)
		if strings.HasSuffix(word, "password") || slices.Contains([]string{"passwd", "passphrase", "pass", "pwd", "pw"}, word) {
			return true
		}
	}
	return false
}

// isKeyword reports whether text is the value of a switch, as in REQUIRE_PASSWORD=true.
func isKeyword(text string) bool {
	return len(text) < 2 || slices.Contains([]string{
		"true", "false", "yes", "no", "on", "off", "none", "null", "enabled", "disabled", "required", "optional", "undefined", "unused",
	}, strings.ToLower(text))
}

// isIssueKey reports whether text has the form PROJ-1234.
func isIssueKey(text string) bool {
	project, number, _ := strings.Cut(text, "-")
	return number != "" && len(number) <= 7 && isNumber(number) && len(project) <= 10 && project == strings.ToUpper(project)
}

func isNotLetter(r rune) bool { return !isLetter(r) }

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

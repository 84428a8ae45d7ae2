package secrets

import (
	"os"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/redact"
)

// hint classifies the name of a variable, header, flag or query key by how likely its value is to be a secret.
type hint uint8

const (
	noHint           hint = iota
	notSecret             // TOKEN_FILE, PROJECT_KEY, CLIENT_ID
	secretURL             // a URL whose path may be a credential: WEBHOOK_URL
	sessionID             // X-Session-Id, which may open the session or only name it
	maybeSecret           // KEY, AUTH
	definitelySecret      // API_KEY, TOKEN, PASSWORD
)

func classifyName(name string) hint {
	words := slices.Collect(fuzzy.Words(name))
	found := noHint
	previous := ""
	for i, word := range words {
		word = strings.ToLower(word)
		hasSuffix := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
		switch word {
		case "key", "keys":
			switch previous {
			case "api", "access", "private", "secret", "license", "subscription", "encryption", "signing", "master", "account":
				found = definitelySecret
			case "project", "space", "issue", "team", "public", "publishable", "sort", "partition", "primary", "cache",
				"epic", "ticket", "story", "board", "sheet", "spreadsheet", "doc", "document", "file", "object", "row", "foreign", "flag", "routing":
				found = notSecret
			default:
				found = max(found, maybeSecret)
			}
		case "bearer", "pass", "pw", "pat", "jwt", "passphrase":
			found = definitelySecret
		case "pwd": // PWD is the working directory.
			if name != "PWD" {
				found = definitelySecret
			}
		case "auth", "credential", "credentials", "creds", "cookie", "cookies", "sig", "signature", "tokens", "secrets", "salt", "xsrf", "csrf":
			found = max(found, maybeSecret)
		case "webhook", "endpoint":
			found = max(found, secretURL)
		case "session", "sessionid", "sid":
			found = max(found, sessionID)
		case "id", "ids", "file", "path", "dir", "name", "user", "username", "email", "type", "mode", "method", "provider", "version",
			"host", "port", "region", "scope", "scopes", "limit", "ttl", "expiry", "prefix", "sock", "arn", "address", "model", "store", "var",
			"domain", "tenant", "audience", "issuer", "realm", "project", "bucket", "vault", "org", "scheme", "strategy", "algorithm":
			if i == len(words)-1 && previous == "session" && word == "id" {
				return sessionID
			} else if i == len(words)-1 {
				return notSecret
			}
		case "sheet", "spreadsheet", "doc", "document", "folder", "drive", "calendar", "channel", "playlist", "board", "page", "table", "base", "form":
			if i == len(words)-1 && found == noHint {
				return notSecret
			}
		default:
			if slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "apikey", "accesskey", "secretkey", "privatekey", "authorization"}, hasSuffix) {
				found = definitelySecret
			}
		}
		previous = word
	}
	if (previous == "url" || previous == "uri") && found > secretURL {
		return secretURL
	}
	return found
}

// matchesValue reports whether text is a secret under a name classified as h.
func (h hint) matchesValue(text string) bool {
	switch {
	case HasTokenPrefix(text):
		return true
	case h == notSecret || len(text) < redact.MinLength || isPath(text) || strings.Contains(text, "${"):
		return false
	case h == definitelySecret:
		return !redact.IsPlaceholder(text) && (len(text) >= 8 || !isNumber(text))
	case h == sessionID:
		return isKeyLike(text) || isHighEntropy(text)
	case h == maybeSecret && !isHostName(text) && !isIssueKey(text):
		return len(text) >= 8 && strings.ContainsFunc(text, isDigit) && strings.ContainsFunc(text, isLetter) || len(text) >= 16 && !strings.Contains(text, " ")
	}
	return isHighEntropy(text)
}

// HasTokenPrefix reports whether text has the token prefix of a well-known service.
func HasTokenPrefix(text string) bool {
	prefixes := []string{
		"ghp_", "gho_", "ghu_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_", "sk_test_", "rk_live_", "xoxb-", "xoxp-", "xoxc-", "xapp-",
		"AIza", "ya29.", "eyJ", "ntn_", "hf_", "npm_", "lin_api_", "figd_", "sbp_", "tvly-", "pplx-", "ATATT", "sntrys_", "sntryu_",
	}
	return len(text) >= 20 && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) }) &&
		!strings.ContainsAny(text, " /") && strings.ContainsFunc(text, func(r rune) bool { return isDigit(r) || isUpper(r) })
}

// isHighEntropy reports whether text is long and alternates between uppercase, lowercase and digits more often than
// identifiers do. Hexadecimal is excluded, because it is usually an ID or a hash.
func isHighEntropy(text string) bool {
	if len(text) < 20 || strings.ContainsAny(text, " .@:,\\") || !strings.ContainsFunc(text, isUpper) || text == strings.ToUpper(text) {
		return false
	}
	changes := 0
	previous := 0
	for _, r := range text {
		class := 0
		switch {
		case isDigit(r):
			class = 1
		case isUpper(r):
			class = 2
		case isLetter(r):
			class = 3
		}
		if class != 0 && previous != 0 && class != previous && (previous != 2 || class != 3) { // A capital starts a word.
			changes++
		}
		previous = class
	}
	return changes*4 >= len(text)
}

// isKeyLike reports whether text is one long word that mixes letters and digits, as hexadecimal does and names do not.
func isKeyLike(text string) bool {
	return len(text) >= 16 && !strings.ContainsAny(text, " /.,") && hasInterleavedDigits(text)
}

func hasInterleavedDigits(text string) bool {
	changes := 0
	previous := ' '
	for _, r := range text {
		if isDigit(r) && isLetter(previous) || isLetter(r) && isDigit(previous) {
			changes++
		}
		previous = r
	}
	return changes >= 4
}

func isHostName(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	top := text[dot+1:]
	return dot > 0 && len(top) >= 2 && len(top) <= 8 && isWord(top) && isIdentifier(text) && text == strings.ToLower(text) && !hasInterleavedDigits(text)
}

// isPath distinguishes a file path from a password or base64 text, which may also start with a slash.
func isPath(text string) bool {
	for _, prefix := range []string{"~/", "./", "../", `.\`, `\\`} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	for _, suffix := range []string{".json", ".pem", ".key", ".txt", ".yaml", ".yml", ".js", ".py"} {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	if text[0] == '/' && (isHighEntropy(text) || hasInterleavedDigits(text) || !strings.Contains(text[1:], "/")) {
		_, err := os.Stat(text)
		return err == nil
	}
	return text[0] == '/' || strings.HasPrefix(text[1:], `:\`) || strings.HasPrefix(text[1:], ":/")
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isLetter(r) && r != '_' && r != '-' })
}

// isIdentifier reports whether text could name a variable, flag or header.
func isIdentifier(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isLetter(r) && !isDigit(r) && !strings.ContainsRune("_-.", r) })
}

func isUUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && isHex(strings.ReplaceAll(text, "-", ""))
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isUpper(r rune) bool  { return 'A' <= r && r <= 'Z' }
func isLetter(r rune) bool { return isUpper(r) || 'a' <= r && r <= 'z' }

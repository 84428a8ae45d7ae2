package config

import "strings"

// parseEnvFile reads lines of NAME=VALUE, as dotenv does: with "export", quotes that may span lines, and comments.
func parseEnvFile(text string) map[string]string {
	variables := map[string]string{}
	for text = strings.ReplaceAll(text, "\r\n", "\n"); text != ""; {
		line, next, _ := strings.Cut(text, "\n")
		name, content, isAssignment := strings.Cut(line, "=")
		name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "export "))
		if isAssignment && name != "" && name[0] != '#' {
			content = strings.TrimLeft(content, " \t")
			if quoted, rest, ok := cutQuoted(text[len(line)-len(content):]); ok {
				content = quoted
				_, next, _ = strings.Cut(rest, "\n")
			} else {
				content, _, _ = strings.Cut(" "+content, " #")
				content = strings.TrimSpace(content)
			}
			variables[name] = content
		}
		text = next
	}
	return variables
}

func cutQuoted(text string) (content, rest string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", "", false
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"' && text[0] == '"':
			return strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(text[1:i]), text[i+1:], true
		case text[i] == text[0]:
			return text[1:i], text[i+1:], true
		}
	}
	return "", "", false
}

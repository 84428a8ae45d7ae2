package spec

import (
	"slices"
	"strings"
)

// A SchemeType is how a security scheme uses a credential.
type SchemeType string

// The types of scheme.
const (
	APIKey SchemeType = "apiKey"
	Basic  SchemeType = "basic"
	Bearer SchemeType = "bearer" // includes OAuth 2 and OpenID Connect
)

// A Scheme is a security scheme. Its Type is empty if it is not supported.
type Scheme struct {
	Type     SchemeType
	In, Name string // where the credential is sent
	TokenURL string // of the client credentials flow, if the scheme has one
}

// readDefaultServer returns the URL of the document's server, which is relative if the document names no host.
func (r *reader) readDefaultServer() string {
	if !r.isSwagger {
		return readServer(r.getIndexed(r.root, "servers"))
	}
	basePath := "/" + strings.TrimLeft(r.root.getText("basePath"), "/")
	host := r.root.getText("host")
	schemes := listTexts(r.getIndexed(r.root, "schemes"))
	switch {
	case host == "":
		return basePath
	case r.options.Location.Scheme != "file" && (schemes == nil || slices.Contains(schemes, r.options.Location.Scheme)):
		return "//" + host + basePath
	case slices.Contains(schemes, "http") && !slices.Contains(schemes, "https"):
		return "http://" + host + basePath
	}
	return "https://" + host + basePath
}

// readServer returns the URL of the first of servers, with the defaults of its variables, or "".
func readServer(servers node) string {
	for server := range servers.elements() {
		variables := server.get("variables")
		return GetVariablePattern().ReplaceAllStringFunc(server.getText("url"), func(variable string) string {
			value := variables.get(variable[1 : len(variable)-1]).get("default")
			if !value.exists() {
				return variable
			}
			return strings.Trim(string(value.data), `"`) // YAML gives a number for an unquoted port
		})
	}
	return ""
}

func (r *reader) readSchemes() map[string]Scheme {
	declared := r.getIndexed(r.getIndexed(r.root, "components"), "securitySchemes")
	if r.isSwagger {
		declared = r.getIndexed(r.root, "securityDefinitions")
	}
	schemes := map[string]Scheme{}
	for name, reference := range declared.members() {
		schemes[name] = convertScheme(r.resolveOrAbsent(reference))
	}
	return schemes
}

func convertScheme(object node) Scheme {
	scheme := Scheme{In: InHeader, Name: "Authorization"}
	kind := object.getText("type")
	if kind == "http" {
		kind = strings.ToLower(object.getText("scheme"))
	}
	switch kind {
	case "apiKey":
		return Scheme{Type: APIKey, In: object.getText("in"), Name: object.getText("name")}
	case "basic":
		scheme.Type = Basic
	case "bearer", "oauth2", "openIdConnect":
		scheme.Type = Bearer
		scheme.TokenURL = object.get("flows").get("clientCredentials").getText("tokenUrl")
		if object.getText("flow") == "application" { // Swagger 2.0
			scheme.TokenURL = object.getText("tokenUrl")
		}
	}
	return scheme
}

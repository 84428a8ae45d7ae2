package spec

import (
	"cmp"
	"slices"
	"strings"
)

// An Encoding is how a value becomes the bytes of a body. The constants are in order of preference.
type Encoding int

// The encodings.
const (
	JSON Encoding = iota
	URLEncoded
	Multipart
	JSONLines // an array is sent as one JSON value on each line
	YAML      // a string is sent as it is, and another value as JSON, which is valid YAML
	Text
	Binary
)

// GetBaseType returns contentType in lower case and without parameters.
func GetBaseType(contentType string) string {
	base, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(base))
}

// DetectEncoding returns the encoding of a media type.
func DetectEncoding(contentType string) Encoding {
	base := GetBaseType(contentType)
	hasSuffix := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(base, suffix) })
	}
	switch {
	case hasSuffix("/json", "+json") || strings.HasPrefix(base, "application/x-amz-json"):
		return JSON
	case base == "application/x-www-form-urlencoded":
		return URLEncoded
	case strings.HasPrefix(base, "multipart/"):
		return Multipart
	case hasSuffix("ndjson", "jsonl", "jsonlines"):
		return JSONLines
	case hasSuffix("yaml"):
		return YAML
	case strings.HasPrefix(base, "text/") || hasSuffix("/xml", "+xml", "javascript", "/graphql", "/sql", "/toml"):
		return Text
	}
	return Binary
}

// A mediaType is one representation of a request body or a response.
type mediaType struct {
	contentType string
	encoding    Encoding
	schema      node
	encodings   node // the "encoding" object of a form
}

// newMediaType replaces a wildcard in contentType with the type that schema suggests.
func (r *reader) newMediaType(contentType string, schema node) mediaType {
	if strings.Contains(GetBaseType(contentType), "*") {
		resolved := r.resolveOrAbsent(schema)
		switch {
		case strings.HasPrefix(contentType, "text/"):
			contentType = "text/plain"
		case DetectEncoding(contentType) == JSON, strings.HasPrefix(contentType, "*") && !isBinarySchema(resolved):
			contentType = "application/json"
		default:
			contentType = "application/octet-stream"
		}
	}
	return mediaType{contentType: contentType, encoding: DetectEncoding(contentType), schema: schema}
}

// listMediaTypes reads a "content" object of OpenAPI 3.
func (r *reader) listMediaTypes(content node) (mediaTypes []mediaType) {
	for contentType, object := range content.members() {
		m := r.newMediaType(contentType, object.get("schema"))
		m.encodings = object.get("encoding")
		mediaTypes = append(mediaTypes, m)
	}
	return sortMediaTypes(mediaTypes)
}

// listSwaggerTypes reads "consumes" or "produces" of Swagger 2.0, which an operation inherits from the document.
func (o *operationReader) listSwaggerTypes(key string, schema node) (mediaTypes []mediaType) {
	contentTypes := listTexts(o.get(key))
	if contentTypes == nil {
		contentTypes = listTexts(o.getIndexed(o.root, key))
	}
	if contentTypes == nil {
		contentTypes = []string{"*/*"}
	}
	for _, contentType := range contentTypes {
		mediaTypes = append(mediaTypes, o.newMediaType(contentType, schema))
	}
	return sortMediaTypes(mediaTypes)
}

// maxMediaTypes bounds the media types of one body or response.
const maxMediaTypes = 32

// sortMediaTypes puts the preferred media type first. If that is JSON, it drops other serializations of the same data.
func sortMediaTypes(mediaTypes []mediaType) []mediaType {
	getRank := func(m mediaType) int {
		preferred := []string{"application/merge-patch+json", "application/json"}
		return 3*int(m.encoding) - slices.Index(preferred, m.contentType)
	}
	slices.SortStableFunc(mediaTypes, func(a, b mediaType) int { return cmp.Compare(getRank(a), getRank(b)) })
	mediaTypes = slices.CompactFunc(mediaTypes, func(a, b mediaType) bool { return a.contentType == b.contentType })
	if len(mediaTypes) == 0 || mediaTypes[0].encoding != JSON {
		return mediaTypes[:min(len(mediaTypes), maxMediaTypes)]
	}
	others := slices.DeleteFunc(mediaTypes[1:], func(m mediaType) bool {
		base := GetBaseType(m.contentType)
		return base == "application/json" || base == "text/json" || strings.HasSuffix(base, "/xml") || strings.HasSuffix(base, "/yaml") ||
			strings.Contains(base, "cbor") || strings.Contains(base, "protobuf")
	})
	return mediaTypes[:min(1+len(others), maxMediaTypes)]
}

func listContentTypes(mediaTypes []mediaType) (contentTypes []string) {
	for _, m := range mediaTypes {
		contentTypes = append(contentTypes, m.contentType)
	}
	return contentTypes
}

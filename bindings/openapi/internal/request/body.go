package request

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/rawjson"
)

// selectBody returns the media type that the input names, or else the one that fits value best.
func selectBody(bodies []spec.Body, contentType string, value []byte) spec.Body {
	index := slices.IndexFunc(bodies, func(body spec.Body) bool { return body.ContentType == contentType })
	if index < 0 {
		index = slices.IndexFunc(bodies, func(body spec.Body) bool { return isImpliedBy(body, value) })
	}
	return bodies[max(index, 0)]
}

// isImpliedBy reports whether value has a form that is specific to body.
func isImpliedBy(body spec.Body, value []byte) bool {
	switch body.Encoding {
	case spec.JSON:
		return body.ContentType == spec.JSONPatchType && value[0] == '[' && rawjson.Get(value[1:], "op") != nil
	case spec.Multipart:
		return slices.ContainsFunc(body.Fields, func(field spec.Parameter) bool { return field.IsFile && rawjson.Get(value, field.Name) != nil })
	case spec.Text, spec.JSONLines:
		return value[0] == '"'
	case spec.Binary:
		return value[0] == '"' || isFileObject(value)
	}
	return false
}

func (r *Request) setBody(body spec.Body, value []byte) (err error) {
	contentType := body.ContentType
	isForm := body.Encoding == spec.URLEncoded || body.Encoding == spec.Multipart
	switch {
	case isAbsent(value) && body.Encoding != spec.JSON:
		return nil
	case body.Encoding == spec.URLEncoded && value[0] == '"':
		r.Body = []byte(rawjson.Text(value))
	case isForm && value[0] != '{':
		return fmt.Errorf("body is sent as %s, and so must be an object", contentType)
	case body.Encoding == spec.URLEncoded:
		r.Body = encodeForm(body, value)
	case body.Encoding == spec.Multipart:
		r.Body, contentType, err = encodeMultipart(body, value)
	case body.Encoding == spec.JSONLines && value[0] == '[':
		for element := range rawjson.Elements(value) {
			r.Body = append(append(r.Body, element...), '\n')
		}
	case body.Encoding == spec.JSON || body.Encoding == spec.YAML && value[0] != '"':
		r.Body = value
	default:
		var content file
		content, err = readFile(spec.BodyKey, value)
		r.Body = content.data
		if content.contentType != "" {
			contentType = content.contentType
		}
	}
	r.Header.Set("Content-Type", contentType)
	return err
}

// findField returns how a field of a form is serialized. Without a style in the document, an array repeats the field.
func findField(body spec.Body, name string) spec.Parameter {
	for _, field := range body.Fields {
		if field.Name == name {
			return field
		}
	}
	return spec.Parameter{Name: name}
}

func encodeForm(body spec.Body, object []byte) []byte {
	var pairs []Pair
	for name, value := range rawjson.Members(object) {
		field := findField(body, string(name))
		if field.Style == "" {
			field.Style = spec.Form
			field.Explode = true
			if value[0] == '{' || value[0] == '[' && rawjson.StartsContainer(value[1:]) {
				field.Style = spec.DeepObject
			}
		}
		pairs = append(pairs, formatPairs(field, value, selectEscape(field))...)
	}
	return []byte(JoinPairs(pairs, "&"))
}

// A file is the content of a binary body, or of a part of a form.
type file struct {
	data              []byte
	name, contentType string
}

// isFileObject reports whether value is an object that can only be meant as a file.
func isFileObject(value []byte) bool {
	hasContent := rawjson.Get(value, "text") != nil || rawjson.Get(value, "data") != nil
	return rawjson.Get(value, "base64") != nil || hasContent && (rawjson.Get(value, "filename") != nil || rawjson.Text(rawjson.Get(value, "type")) == "Buffer")
}

// readFile reads a string, an array of bytes, or an object with text, base64 or data. path names value in an error.
func readFile(path string, value []byte) (f file, err error) {
	f.name = rawjson.Text(rawjson.Get(value, "filename"))
	f.contentType = rawjson.Text(rawjson.Get(value, "contentType"))
	if !httpguts.ValidHeaderFieldValue(f.name + f.contentType) {
		return file{}, fmt.Errorf("the filename and contentType of %s cannot contain a line break or a control character", path)
	}
	text := rawjson.Get(value, "text")
	encoded := rawjson.Get(value, "base64")
	data := rawjson.Get(value, "data")
	switch {
	case value[0] == '"':
		f.data = []byte(rawjson.Text(value))
	case value[0] == '[':
		f.data, err = readBytes(value)
	case text != nil && text[0] == '"':
		f.data = []byte(rawjson.Text(text))
	case encoded != nil && encoded[0] == '"':
		f.data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(rawjson.Text(encoded), "=\r\n"))
	case data != nil && data[0] == '[':
		f.data, err = readBytes(data)
	default:
		err = errors.New("expected a string, a Uint8Array, or an object with text, base64 or data")
	}
	if err != nil {
		return file{}, fmt.Errorf("%s is not a valid file: %w", path, err)
	}
	return f, nil
}

func readBytes(array []byte) (data []byte, _ error) {
	for element := range rawjson.Elements(array) {
		value, err := strconv.ParseUint(string(element), 10, 8)
		if err != nil {
			return nil, fmt.Errorf("the element at index %d is not an integer from 0 to 255", len(data))
		}
		data = append(data, byte(value))
	}
	return data, nil
}

package request

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/rawjson"
)

// encodeMultipart returns the body for object, and its media type with the boundary.
func encodeMultipart(body spec.Body, object []byte) (data []byte, contentType string, _ error) {
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for name, value := range rawjson.Members(object) {
		if isAbsent(value) {
			continue
		}
		if err := writeField(writer, findField(body, string(name)), value); err != nil {
			return nil, "", err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, "", err
	}
	return buffer.Bytes(), spec.GetBaseType(body.ContentType) + "; boundary=" + writer.Boundary(), nil
}

func writeField(writer *multipart.Writer, field spec.Parameter, value []byte) error {
	if field.Style != "" && !field.IsFile {
		for _, pair := range formatPairs(field, value, keepText) {
			if err := writePart(writer, pair.Name, file{data: []byte(pair.Value)}); err != nil {
				return err
			}
		}
		return nil
	}
	// The document may list several types or a wildcard, neither of which can be sent.
	if strings.ContainsAny(field.ContentType, ",*") {
		field.ContentType = ""
	}
	values := [][]byte{value}
	if value[0] == '[' {
		isBytes := field.IsFile && '0' <= value[1] && value[1] <= '9'
		isDocument := !field.IsFile && spec.DetectEncoding(field.ContentType) == spec.JSON
		if !isBytes && !isDocument {
			values = slices.Collect(rawjson.Elements(value))
		}
	}
	for _, value := range values {
		part, err := convertToPart(field, value)
		if err != nil {
			return err
		}
		if err := writePart(writer, field.Name, part); err != nil {
			return err
		}
	}
	return nil
}

func convertToPart(field spec.Parameter, value []byte) (file, error) {
	switch {
	case field.IsFile || isFileObject(value):
		part, err := readFile(spec.BodyKey+"."+field.Name, value)
		part.name = cmp.Or(part.name, field.Name)
		part.contentType = cmp.Or(part.contentType, field.ContentType, "application/octet-stream")
		return part, err
	case rawjson.StartsContainer(value):
		return file{data: value, contentType: cmp.Or(field.ContentType, "application/json")}, nil
	}
	return file{data: []byte(formatScalar(value)), contentType: field.ContentType}, nil
}

func writePart(writer *multipart.Writer, name string, part file) error {
	if !httpguts.ValidHeaderFieldValue(name + part.contentType) {
		return fmt.Errorf("the field name %.80q cannot contain a line break or a control character", name)
	}
	header := textproto.MIMEHeader{}
	disposition := multipart.FileContentDisposition(name, part.name)
	if part.name == "" {
		disposition = strings.TrimSuffix(disposition, `; filename=""`)
	}
	header.Set("Content-Disposition", disposition)
	if part.contentType != "" {
		header.Set("Content-Type", part.contentType)
	}
	content, err := writer.CreatePart(header)
	if err != nil {
		return err
	}
	_, err = content.Write(part.data)
	return err
}

package openapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings/internal/origin"
	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/yamlvalue"
	"github.com/codemode/codemode/limits"
)

const (
	maxDocumentSize = 128 * limits.MiB // of all files of a document together
	maxYAMLSize     = 32 * limits.MiB  // of one file; with anchors, the YAML parser needs about 30 times that
	maxFileCount    = 10_000
)

var errDocumentTooLarge = fmt.Errorf("the document is larger than the limit of %v", maxDocumentSize)

// A fileVersion identifies the content that one file of a document had.
type fileVersion struct {
	Location string // empty for the main file, whose URL may hold a credential

	Stamp              string // the size and modification time of a local file, or the hash of a remote one; empty if it was unreadable
	ETag, LastModified string
}

// A fileReader reads the files of one document, from the disk or by HTTP.
type fileReader struct {
	ctx       context.Context
	location  *url.URL // of the main file; a local file has the scheme "file"
	transport http.RoundTripper
	userAgent string
	headers   map[string]string // for the origin of location

	versions  []fileVersion
	totalSize int
}

func (s *Source) newFileReader(ctx context.Context) (*fileReader, error) {
	r := &fileReader{ctx: ctx, transport: s.transport, userAgent: s.formatUserAgent()}
	if !IsURL(s.config.Document) {
		absolute, err := filepath.Abs(s.config.Document)
		r.location = &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
		return r, err
	}
	var err error
	r.location, err = parseHTTPURL(s.config.Document)
	if err != nil {
		return nil, fmt.Errorf("document %w", err)
	}
	// The headers are the API's credentials. Without baseUrl, the API must be at the origin of the document.
	if base, err := url.Parse(s.config.BaseURL); s.config.BaseURL == "" || err == nil && origin.Same(base, r.location) {
		r.headers = s.config.Headers
	}
	return r, nil
}

// IsURL reports whether document, the value of Config.Document, is a URL and not a path.
func IsURL(document string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(document), "://")
	return found && (scheme == "http" || scheme == "https")
}

func (r *fileReader) isRemote() bool { return r.location.Scheme != "file" }

// formatLocation returns the location of the main file for a message.
func (r *fileReader) formatLocation() string {
	if r.isRemote() {
		return removeCredentials(r.location).String()
	}
	return convertToFilePath(r.location)
}

func convertToFilePath(location *url.URL) string {
	if withoutSlash := filepath.FromSlash(strings.TrimPrefix(location.Path, "/")); filepath.IsAbs(withoutSlash) { // C:\ on Windows
		return withoutSlash
	}
	return filepath.FromSlash(location.Path)
}

// readReferencedFile returns the JSON of target, which must be at the origin of main or, for a local file, under its directory.
func (r *fileReader) readReferencedFile(main, target *url.URL) ([]byte, error) {
	directory := strings.TrimSuffix(path.Dir(main.Path), "/") + "/"
	switch {
	case r.isRemote() && !origin.Same(target, main):
		return nil, errors.New("it is on another origin than the document")
	case !r.isRemote() && (!origin.Same(target, main) || !strings.HasPrefix(path.Clean(strings.ReplaceAll(target.Path, `\`, "/")), directory)):
		return nil, errors.New("it is outside the directory of the document")
	case len(r.versions) >= maxFileCount:
		return nil, fmt.Errorf("the document has more than %d files", maxFileCount)
	}
	data, _, err := r.readFile(target)
	if err != nil {
		return nil, err
	}
	return parseDocument(data)
}

// readFile returns the content of a file and its location after redirects, and records its version.
func (r *fileReader) readFile(location *url.URL) (data []byte, finalLocation *url.URL, err error) {
	var version fileVersion
	finalLocation = location
	if r.isRemote() {
		data, finalLocation, err = r.download(location, &version)
	} else {
		version.Stamp = getLocalStamp(location)
		data, err = r.readLocalFile(location)
	}
	if location != r.location {
		version.Location = removeUserInfo(location).String()
	}
	r.versions = append(r.versions, version)
	r.totalSize += len(data)
	return data, finalLocation, err
}

func getLocalStamp(location *url.URL) string {
	info, err := os.Stat(convertToFilePath(location))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}

func (r *fileReader) readLocalFile(location *url.URL) ([]byte, error) {
	name := convertToFilePath(location)
	info, err := os.Stat(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if info.Size() > int64(maxDocumentSize)-int64(r.totalSize) {
		return nil, errDocumentTooLarge
	}
	return os.ReadFile(name)
}

// download gets a file and updates version. If version has a validator that still holds, data is nil.
func (r *fileReader) download(location *url.URL, version *fileVersion) (data []byte, finalLocation *url.URL, _ error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, nil, unwrapURLError(err)
	}
	request.Header.Set("User-Agent", r.userAgent)
	if origin.Same(location, r.location) {
		setHeaders(request, r.headers)
	}
	request.Header.Set("Accept", "application/json, application/yaml;q=0.9, */*;q=0.8")
	if version.ETag != "" {
		request.Header.Set("If-None-Match", version.ETag)
	} else if version.LastModified != "" {
		request.Header.Set("If-Modified-Since", version.LastModified)
	}
	response, err := newClient(r.transport, nil).Do(request)
	if err != nil {
		return nil, nil, unwrapURLError(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && version.Stamp != "" {
		return nil, location, nil
	}
	if response.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("the server responded with HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err = readBody(response, int(maxDocumentSize)-r.totalSize, errDocumentTooLarge)
	if err != nil {
		return nil, nil, err
	}
	hash := sha256.Sum256(data)
	version.Stamp = hex.EncodeToString(hash[:])
	version.ETag = strings.ToValidUTF8(response.Header.Get("ETag"), "")
	version.LastModified = ""
	// Last-Modified has whole seconds, so it misses a change in the second of the response.
	if lastModified := response.Header.Get("Last-Modified"); lastModified != response.Header.Get("Date") {
		version.LastModified = strings.ToValidUTF8(lastModified, "")
	}
	return data, response.Request.URL, nil
}

// checkForChange compares a file with its recorded version. The error says that a remote file is unreachable.
func (r *fileReader) checkForChange(recorded fileVersion) (changed bool, err error) {
	location := r.location
	if recorded.Location != "" {
		location, err = url.Parse(recorded.Location)
		if err != nil {
			return false, err
		}
	}
	if !r.isRemote() {
		return getLocalStamp(location) != recorded.Stamp, nil
	}
	current := recorded
	_, _, err = r.download(location, &current)
	if recorded.Stamp == "" {
		return err == nil, nil
	}
	return current.Stamp != recorded.Stamp, err
}

// readBody returns errTooLarge if the body of response has more than limit bytes.
func readBody(response *http.Response, limit int, errTooLarge error) ([]byte, error) {
	if response.ContentLength > int64(limit) && response.Request.Method != http.MethodHead {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// parseDocument converts a file in JSON or YAML to compact JSON.
func parseDocument(data []byte) ([]byte, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if rawjson.Valid(text) {
		return rawjson.AppendCompact(make([]byte, 0, len(text)), text), nil
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		return nil, errors.New("it is HTML or XML; expected the OpenAPI document in JSON or YAML")
	}
	var converted []byte
	if len(text) > int(maxYAMLSize) {
		err = fmt.Errorf("it is larger than the limit of %v for YAML; convert it to JSON", maxYAMLSize)
	} else {
		converted, err = yamlvalue.ConvertToJSON(string(text))
	}
	if err != nil && rawjson.StartsContainer(text) {
		return nil, describeJSONError(text)
	}
	return converted, err
}

func describeJSONError(text []byte) error {
	value := jsontext.Value(text)
	err := value.Compact(jsontext.AllowDuplicateNames(true))
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: invalid JSON: %w", textfile.LineAt(text, int(syntaxErr.ByteOffset)), syntaxErr.Err)
	}
	return errors.New("it is not valid JSON")
}

package openapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/bindings/internal/toolcache"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/limits"
)

// largeDocumentSize is the size from which a conversion reports its progress, and returns its memory to the system.
const largeDocumentSize = limits.MiB

// A snapshot is a converted document with the versions of its files. Its encoded form is a line of JSON with the
// exported fields, followed by the encoded API.
type snapshot struct {
	Location string // of the main file, after redirects
	Files    []fileVersion
	api      *spec.API
}

func (s *snapshot) encode() ([]byte, error) {
	header, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return s.api.Encode(append(header, '\n')), nil
}

func decodeSnapshot(data []byte) (*snapshot, error) {
	header, rest, _ := bytes.Cut(data, []byte("\n"))
	s := &snapshot{}
	err := json.Unmarshal(header, s)
	if err == nil {
		s.api, err = spec.Decode(rest)
	}
	return s, err
}

// loadTools takes the tools from the cache if no file of the document has changed, and otherwise converts the document.
func (s *Source) loadTools() (*toolSet, error) {
	if s.config.Unusable != "" {
		return nil, errors.New(s.config.Unusable)
	}
	ctx, cancel := context.WithTimeout(s.ctx, cmp.Or(s.config.StartupTimeout, defaultStartupTimeout))
	defer cancel()
	files, err := s.newFileReader(ctx)
	if err != nil {
		return nil, err
	}
	key := s.config.computeCacheKey(files.location.String(), s.options.Version)
	var cache *toolcache.File
	if s.options.CacheDir != "" {
		cache = toolcache.NewFile(s.options.CacheDir, key)
	}
	if tools := s.loadCachedTools(cache, files); tools != nil {
		return tools, nil
	}

	data, err := s.convertDocument(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", files.formatLocation(), err)
	}
	s.saveCache(cache, data)
	// The decoded form refers only to data, so the document and the intermediate results are garbage.
	converted, err := decodeSnapshot(data)
	if err != nil {
		return nil, err
	}
	if files.totalSize >= int(largeDocumentSize) {
		debug.FreeOSMemory()
	}
	return s.newToolSet(converted, files.location)
}

// loadCachedTools returns nil if the cache has no usable entry, or the document has changed.
func (s *Source) loadCachedTools(cache *toolcache.File, files *fileReader) *toolSet {
	if cache == nil || s.options.Fresh {
		return nil
	}
	entry, _, ok := cache.Load()
	if !ok {
		return nil
	}
	cached, err := decodeSnapshot(entry.Document)
	if err != nil {
		return nil
	}
	tools, err := s.newToolSet(cached, files.location)
	if err != nil {
		return nil
	}
	if files.isRemote() { // Descriptions and searches need not wait for the server of the document.
		s.publishTools(tools, false, nil)
	}
	for _, version := range cached.Files {
		changed, err := files.checkForChange(version)
		if err != nil {
			s.options.Logger.Warn("cannot check an OpenAPI document for changes; using the cached one", "server", s.config.Name,
				"error", s.options.Redactor.Text(err.Error()))
			break
		}
		if changed {
			return nil
		}
	}
	return tools
}

// convertDocument returns the encoded snapshot of the document.
func (s *Source) convertDocument(files *fileReader) ([]byte, error) {
	if files.isRemote() {
		s.reportProgress("downloading " + files.formatLocation())
	}
	data, location, err := files.readFile(files.location)
	if err != nil {
		return nil, err
	}
	isLarge := len(data) >= int(largeDocumentSize)
	if isLarge {
		s.reportProgress(fmt.Sprintf("reading the OpenAPI document (%.1f MB)", float64(len(data))/1e6))
	}
	startTime := time.Now()
	document, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	api, err := spec.Read(document, spec.Options{
		Location: location, Headers: slices.Collect(maps.Keys(s.config.Headers)), Schemes: slices.Collect(maps.Keys(s.config.Credentials)),
		Load: func(target *url.URL) ([]byte, error) { return files.readReferencedFile(location, target) },
	})
	if err != nil {
		return nil, err
	}
	s.maskSecrets(api)
	if isLarge {
		s.reportProgress(fmt.Sprintf("read %d operations in %.1f s", len(api.Operations), time.Since(startTime).Seconds()))
	}
	return (&snapshot{Location: removeCredentials(location).String(), Files: files.versions, api: api}).encode()
}

// maskSecrets masks what a model reads of api. Some servers put the caller's key into the examples of their document.
func (s *Source) maskSecrets(api *spec.API) {
	redactor := s.options.Redactor
	api.Description = redactor.Text(api.Description)
	for i := range api.Operations {
		tool := &api.Operations[i].Tool
		tool.Title = redactor.Text(tool.Title)
		tool.Description = redactor.Text(tool.Description)
		tool.InputSchema = redactor.JSON(tool.InputSchema)
		tool.OutputSchema = redactor.JSON(tool.OutputSchema)
	}
}

func (s *Source) reportProgress(text string) {
	if s.config.Progress != nil {
		s.config.Progress(s.options.Redactor.Text(s.config.Name + ": " + text))
	}
}

func (s *Source) saveCache(cache *toolcache.File, data []byte) {
	if cache == nil {
		return
	}
	if _, err := cache.Save(toolcache.Entry{Document: data}); err != nil {
		s.options.Logger.Warn("could not cache the tool list", "server", s.config.Name, "error", err)
	}
	toolcache.Prune(s.options.CacheDir)
}

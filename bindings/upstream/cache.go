package upstream

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/bindings/internal/toolcache"
)

// cacheSaveDelay keeps the disk write from delaying the call that started the server.
const cacheSaveDelay = 100 * time.Millisecond

// cacheState tracks the delayed writes to a server's cache file.
type cacheState struct {
	fileMu sync.Mutex      // serializes writes to file
	file   *toolcache.File // nil if Options.CacheDir is empty

	// server.mu guards these fields.
	document      []byte    // the tool list to save
	savedAt       time.Time // modification time of the file that was loaded
	saveScheduled bool
}

// cacheKey hashes every setting that can affect the server's tool list.
func (c *Config) cacheKey() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %t %q %q %q", c.Command, c.Args, c.Env, c.URL, c.SSE, c.Headers, c.OAuth.ClientID, c.OAuth.Scopes)
	if c.URL != "" {
		fmt.Fprintf(hash, " %q", c.Name) // Logins are stored by server name.
	}
	// The working directory matters only if the command has a relative path, as in "node server.js".
	relative := slices.ContainsFunc(append([]string{c.Command}, c.Args...), func(word string) bool {
		if word == "" || filepath.IsAbs(word) {
			return false
		}
		_, err := os.Lstat(word)
		return err == nil
	})
	if c.Dir != "" || relative {
		dir, _ := filepath.Abs(c.Dir)
		fmt.Fprintf(hash, " %q", dir)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// loadCache sets s.tools from the cache file, if that is valid and Options.Fresh is not set.
func (s *server) loadCache() {
	if s.pool.options.CacheDir == "" {
		return
	}
	s.cache.file = toolcache.NewFile(s.pool.options.CacheDir, s.cacheKey())
	if s.pool.options.Fresh {
		return
	}
	entry, savedAt, ok := s.cache.file.Load()
	if !ok {
		return
	}
	s.tools = s.parseTools(s.pool.redactor.JSON(entry.Document))
	s.skipProbe = entry.SkipProbe
	s.cache.savedAt = savedAt
}

// scheduleCacheSave saves document after cacheSaveDelay, unless a later call replaces it.
func (s *server) scheduleCacheSave(document []byte) {
	s.cache.document = document
	if s.cache.file == nil || s.cache.saveScheduled {
		return
	}
	s.cache.saveScheduled = true
	s.pool.tasks.Go(func() {
		sleep.For(s.pool.ctx, cacheSaveDelay)
		s.saveCache()
	})
}

// saveCache writes the latest tool list. The pool's first write also prunes the directory. It acquires s.mu.
func (s *server) saveCache() {
	s.cache.fileMu.Lock()
	defer s.cache.fileMu.Unlock()
	s.mu.Lock()
	entry := toolcache.Entry{Document: s.cache.document, SkipProbe: s.skipProbe}
	s.cache.saveScheduled = false
	s.mu.Unlock()
	written, err := s.cache.file.Save(entry)
	if err != nil {
		s.log(slog.LevelWarn, "could not cache the tool list", "error", err)
	}
	if written {
		s.pool.pruneOnce.Do(func() { toolcache.Prune(s.pool.options.CacheDir) })
	}
}

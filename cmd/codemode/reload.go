package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/config"
)

const (
	// configPollInterval is the period of the check for a changed file. Polling, unlike file system events, also
	// follows a replaced symbolic link and works on network and container mounts.
	configPollInterval = 500 * time.Millisecond
	// configSettleDelay is how long a file must stay unchanged before it is read, since a partly written one may be valid.
	configSettleDelay = 100 * time.Millisecond
)

// A configWatcher detects a changed configuration file and SIGHUP.
type configWatcher struct {
	path    string
	loaded  os.FileInfo // the file before the last load; nil if it was missing
	hangups chan os.Signal
}

// newConfigWatcher must be called before the first load, so that no later change is missed.
func newConfigWatcher(configPath string) *configWatcher {
	w := &configWatcher{hangups: make(chan os.Signal, 1)}
	w.path, _, _ = config.ResolvePath(configPath) // loading reports the error
	w.loaded = w.statFile()
	signal.Notify(w.hangups, syscall.SIGHUP)
	return w
}

func (w *configWatcher) statFile() os.FileInfo {
	info, _ := os.Stat(w.path)
	return info
}

// isSameVersion treats all versions of a file that is not regular as one, since a pipe can be read only once.
func isSameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if !a.Mode().IsRegular() && !b.Mode().IsRegular() {
		return true
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// watch calls reload after each change and each SIGHUP, until ctx ends.
func (w *configWatcher) watch(ctx context.Context, reload func()) {
	ticks := time.Tick(configPollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.hangups:
		case <-ticks:
			if isSameVersion(w.loaded, w.statFile()) {
				continue
			}
		}
		w.waitUntilSettled(ctx)
		if ctx.Err() == nil {
			reload()
		}
	}
}

func (w *configWatcher) waitUntilSettled(ctx context.Context) {
	for current := w.statFile(); !isSameVersion(w.loaded, current) && ctx.Err() == nil; current = w.statFile() {
		w.loaded = current
		time.Sleep(configSettleDelay)
	}
}

// A reloader applies the configuration file to a running service.
type reloader struct {
	globals *globalFlags
	watcher *configWatcher
	host    *codemode.Host
	log     *slog.Logger
	started *config.Config // the configuration at startup

	buildServeOptions func(*config.Config) (codemode.ServeOptions, error)
	updates           chan codemode.ServeOptions
}

// start follows the file in the background until stop is called.
func (r *reloader) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	go r.watcher.watch(ctx, func() {
		if err := r.reload(ctx); err != nil && ctx.Err() == nil {
			r.log.Error("the configuration was not reloaded, and the previous one stays in force", "error", err)
		}
	})
	return cancel
}

func (r *reloader) reload(ctx context.Context) error {
	if info := r.watcher.loaded; info != nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", r.watcher.path)
	} else if info != nil && info.Size() == 0 {
		return fmt.Errorf("%s is empty", r.watcher.path)
	}
	c, err := r.globals.loadConfigWithWarnings(func(warning string) { r.log.Warn(warning) })
	if err != nil {
		return err
	}
	if !isSameVersion(r.watcher.loaded, r.watcher.statFile()) {
		return errors.New("the file changed while it was read; it will be read again")
	}
	serveOptions, err := r.buildServeOptions(c)
	if err != nil {
		return err
	}
	// The rules come first, so that a new token is never accepted without them.
	if err := r.host.Reload(buildHostOptions(c)); err != nil {
		return err
	}
	select {
	case r.updates <- serveOptions:
	case <-ctx.Done():
	}
	if keys := listRestartKeys(r.started, c); len(keys) > 0 {
		r.log.Warn("these keys have changed, and take effect only after a restart", "keys", keys)
	}
	r.log.Info("reloaded the configuration", "path", c.Path)
	return nil
}

// listRestartKeys returns the keys that differ between two configurations and that a reload does not apply.
func listRestartKeys(started, current *config.Config) (keys []string) {
	startedLimits := started.Limits.OrDefault()
	currentLimits := current.Limits.OrDefault()
	currentFields := currentLimits.Fields()
	for i, field := range startedLimits.Fields() {
		if !reflect.DeepEqual(field, currentFields[i]) {
			keys = append(keys, "limits."+field.Key)
		}
	}
	for _, setting := range []struct {
		key              string
		started, current any
	}{
		{"scripts", started.Scripts, current.Scripts},
		{"history", started.History, current.History},
		{"audit", started.Audit, current.Audit},
	} {
		if !reflect.DeepEqual(setting.started, setting.current) {
			keys = append(keys, setting.key)
		}
	}
	return keys
}

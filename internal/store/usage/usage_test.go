package usage

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

func TestStoredFilesAreMergedAndExpire(t *testing.T) {
	history := t.TempDir()
	directory := getDirectory(history)
	hour := time.Now().UTC().Truncate(time.Hour)
	version1 := `{"version":1,"buckets":[{"hour":"` + hour.Format(time.RFC3339) + `","caller":"a","runs":2,"failures":1,"savedTokens":5,"calls":{"fx.get":3}}]}`
	expiredName := formatDate(hour.Add(-(MaxDays+1)*day)) + ".OLD.usage"
	if err := os.Mkdir(directory, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{formatDate(hour) + ".A.usage": version1, formatDate(hour) + ".B.usage": "{", expiredName: version1} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	store := New(history, slog.New(slog.DiscardHandler))
	call := &run.Call{Entry: &catalog.Entry{Path: "tools.fx.get"}, Sent: true, Size: 404}
	store.AddRun(&run.Record{Caller: "a", Ended: hour, Calls: []*run.Call{call, {}}, Content: []run.Block{{Text: "1234"}}})
	store.Save()

	buckets := store.ListBuckets(hour.Add(-day), func(string) bool { return true })
	if len(buckets) != 1 {
		t.Fatalf("%d buckets, expected 1", len(buckets))
	}
	if b := buckets[0]; b.RunCount != 3 || b.FailureCount != 1 || b.SavedTokens != 105 || b.CallsByTool["fx.get"] != 4 {
		t.Errorf("the bucket is %+v", b)
	}
	if _, err := os.Stat(filepath.Join(directory, expiredName)); err == nil {
		t.Error("the expired file remains")
	}
}

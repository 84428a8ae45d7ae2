package oauth

import (
	"bytes"
	"os"
	"testing"
)

// The sample was written by an earlier build. Its file name, keys and bytes must stay valid.
func TestFormat1LoginLoadsAndSavesUnchanged(t *testing.T) {
	sample := Settings{Dir: "testdata/format-1", Server: "tracker", URL: "http://127.0.0.1:38471/mcp"}
	stored, err := sample.loadLogin()
	if err != nil || stored.AccessToken != "test-access-token-0123456789" || stored.RefreshToken != "test-refresh-token-0123456789" {
		t.Fatalf("loaded %+v, %v", stored, err)
	}
	copied := sample
	copied.Dir = t.TempDir()
	if err := copied.saveLogin(stored); err != nil {
		t.Fatal(err)
	}
	expected, _ := os.ReadFile(sample.getFilePath())
	actual, _ := os.ReadFile(copied.getFilePath())
	if !bytes.Equal(actual, expected) {
		t.Errorf("saved %s, expected %s", actual, expected)
	}
}

package upstream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/redact"
)

func TestOnlyTheLatestTokensAreKept(t *testing.T) {
	p := New([]Config{{Name: "busy", Unusable: "off", Secrets: []string{"configured"}}, {Name: "quiet", Unusable: "off"}}, Options{})
	defer p.Close()
	p.recordTokens("quiet", []string{"seldom-refreshed"})
	for i := range 200 {
		p.recordTokens("busy", []string{fmt.Sprintf("access-%03d", i), "lasting", ""})
	}
	got := p.redactor.Text("configured seldom-refreshed lasting access-199 access-198 access-000")
	if got != strings.Repeat(redact.Mask+" ", 5)+"access-000" || len(p.redactor.ListSecrets()) != maxRedactedTokens+2 {
		t.Errorf("got %q with %d secrets", got, len(p.redactor.ListSecrets()))
	}
}

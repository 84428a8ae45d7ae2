package redact_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/internal/redact"
)

const token = "ghp_4f9KqT2mZx81LwBv7"

// expandMasks replaces each "[redacted]" in text by redact.Mask.
func expandMasks(text string) string { return strings.ReplaceAll(text, "[redacted]", redact.Mask) }

func TestText(t *testing.T) {
	redactor := redact.New("Bearer "+token, `p@ss/wo"rd é+1`, "abcd1234", "1234wxyz", "abc", "")
	for text, expected := range map[string]string{
		"":                              "",
		"nothing, abc":                  "nothing, abc",
		token:                           "[redacted]",
		"Bearer " + token + "," + token: "Bearer [redacted],[redacted]",
		token[1:]:                       token[1:],
		"<abcd1234wxyz>":                "<[redacted]>",
		"a " + token[:9] + "…[5 cut]…" + token[14:] + " b": "a [redacted]…[5 cut]…[redacted] b",
		"…" + token[3:15] + "…":                            "…[redacted]…",
		"ghp_… and " + token[:9] + " …":                    "ghp_… and " + token[:9] + " …",
		`p@ss/wo"rd é+1`:                                   "[redacted]",
		`p@ss/wo\"rd \u00e9+1`:                             "[redacted]",
		`p@ss\/wo\"rd \u00e9+1`:                            "[redacted]",
		`p@ss/wo\u0022rd \u00E9\u002B1`:                    "[redacted]",
		`p@ss/wo\\\"rd \\u00e9+1`:                          "[redacted]",
		`?k=p%40ss%2Fwo%22rd+%C3%A9%2B1&a=b`:               "?k=[redacted]&a=b",
		`?k=p%40ss%2fwo%22rd%20%c3%a9%2b1&a=b`:             "?k=[redacted]&a=b",
	} {
		if got := redactor.Text(text); got != expandMasks(expected) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestJSON(t *testing.T) {
	redactor := redact.New(token, "nine-lives", "84729301", `a","b`)
	for data, expected := range map[string]string{
		`{"a": "x ` + token + `\n", "n": 12345678901234567890}`: `{"a": "x [redacted]\n", "n": 12345678901234567890}`,
		`{"` + token + `":["` + token + `"]}`:                   `{"[redacted]":["[redacted]"]}`,
		`{"text":"{\"key\":\"` + token + `\"}"}`:                `{"text":"{\"key\":\"[redacted]\"}"}`,
		`["\nine-lives"]`:                                       `["\nine-lives"]`,
		`[84729301,184729301,"84729301"]`:                       `["[redacted]",184729301,"[redacted]"]`,
		`["a","b"]`:                                             `["a","b"]`,
		`["cut short ` + token:                                  `["cut short [redacted]`,
	} {
		if got := redactor.JSON([]byte(data)); string(got) != expandMasks(expected) {
			t.Errorf("%s became %s", data, got)
		}
	}
}

func TestJSONDoesNotCopyDataWithoutSecrets(t *testing.T) {
	data := []byte(`{"text":"ghp_ is a prefix"}`)
	var nilRedactor *redact.Redactor
	nilRedactor.Set(token)
	for _, redactor := range []*redact.Redactor{nilRedactor, redact.New(), redact.New(token)} {
		if got := redactor.JSON(data); &got[0] != &data[0] || len(got) != len(data) || redactor.Text("text") != "text" {
			t.Errorf("got %s", got)
		}
		if allocations := testing.AllocsPerRun(10, func() { redactor.JSON(data) }); allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	}
}

func TestSetIsSafeDuringRedaction(t *testing.T) {
	redactor := redact.New()
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			redactor.Set(token, fmt.Sprint("secret-", i))
			if redactor.Text(token) != redact.Mask {
				t.Error("token was not redacted, although every call to Set includes it")
			}
		})
	}
	group.Wait()
	redactor.Set()
	if redactor.Text(token) != token {
		t.Error("token was redacted after Set removed it")
	}
}

func TestJSONRedactsEncodedSecrets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`K1[a-c"\\/<é😀 \n%+]{4,80}Z9`), 1, 3).Draw(t, "secrets")
		filler := rapid.StringMatching(`[a-c"\\ ]{0,70}`)
		before := filler.Draw(t, "before")
		after := filler.Draw(t, "after")
		quote := func(text string) string {
			quoted, _ := json.Marshal(text)
			return string(quoted)
		}
		wrap := rapid.SampledFrom([]func(string) string{strings.Clone, quote}).Draw(t, "wrap")
		encode := rapid.SampledFrom([]func(string) string{strings.Clone, url.QueryEscape}).Draw(t, "write")
		var got string
		err := json.Unmarshal(redact.New(secrets...).JSON([]byte(quote(wrap(before+encode(secrets[0])+after)))), &got)
		if expected := wrap(before + redact.Mask + after); got != expected {
			t.Fatalf("got %q, expected %q, %v", got, expected, err)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":"x\nine",  "b":[1234,"1234"]}`, "nine")
	f.Add(`[1234,true]`, "1234")
	f.Fuzz(func(t *testing.T, data, word string) {
		if got := redact.New(word).JSON([]byte(data)); json.Valid([]byte(data)) && !json.Valid(got) {
			t.Fatalf("got %s", got)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	var data []byte
	for i := 0; len(data) < 1<<20; i++ {
		data = fmt.Appendf(data, `{"id":%d,"title":"Fix the graph of tickets","url":"https://example.com/t/%x"},`, i, i*7919)
	}
	many := []string{"hunter42"}
	for i := range 40 {
		many = append(many, fmt.Sprintf("sk/%d+%s", i, token))
	}
	for name, secrets := range map[string][]string{"one": {token}, "many with a short one": many} {
		b.Run(name, func(b *testing.B) {
			redactor := redact.New(secrets...)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				redactor.JSON(data)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		redact.New(token, "wJalrXUtnFEMI/K7MDENG+bPxRfiCYzzEXAMPLE=")
	}
}

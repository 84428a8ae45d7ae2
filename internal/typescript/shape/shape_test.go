package shape

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func TestInferredTypes(t *testing.T) {
	for values, expected := range map[string]string{
		`{"id":1,"big":9007199254740993,"f":1e300,"ok":true,"sha256":"x","tags":[]}`: `{id: number, big: bigint, f: number, ok: boolean, sha256: string, tags: unknown[]}`,
		`[{"a":1,"b":null},{"a":"x","c":[1]}]`:                                       `{a: string | number, b?: null, c?: number[]}[]`,
		`{"user":null}|{"user":{"login":"x"}}|"none"`:                                `{user: {login: string} | null} | string`,
		`{"a":[]}|{"a":[1]}`:                  `{a: number[]}`,
		`{"content-type":"x","$ref":"y"}`:     `{"content-type": string, $ref: string}`,
		`{"total":2,"next":null,"4711":true}`: `{total: number, next: null, [key: string]: boolean | number | null}`,
		`{}`:                                  `Record<string, unknown>`,

		`{"oslo":{"size":1,"x":1},"lima":{"size":2,"x":1},"rome":{"size":3,"x":1}}`: `Record<string, {size: number, x: number}>`,
		`{"oslo":{"name":"oslo"}}`:          `Record<string, {name: string}>`,
		`{"countByCity":{"oslo":1}}`:        `{countByCity: Record<string, number>}`,
		`{"oslo":1,"lima":2}|{"rome":3}`:    `Record<string, number>`,
		`{"a@example.com":1}|{"oslo":true}`: `Record<string, number | boolean>`,
		`{"a":`:                             `unknown`,
		`[warn] disk`:                       `unknown`,
	} {
		var s *Shape
		for value := range strings.SplitSeq(values, "|") {
			s = Merge(s, Infer([]byte(value)))
		}
		if got := s.FormatTypeScript(500); got != expected {
			t.Errorf("%s\n got %s\nexpected %s", values, got, expected)
		}
	}
}

func TestDataKeysCollapseToRecord(t *testing.T) {
	for _, key := range []string{
		"42", "2026-01-02", "a@example.com", "10.0.0.1", "/home/x", "notes.md", "https://example.com", "Some Name", "名前",
		"f47ac10b-58cc-4372-a567-0e02b2c3d479", "deadbeef1234", "U024BE7LH", "PROJ-12", "user_7", "recAbCdEfGhIjKlMn", "cus_NffrFeUfNV2Hib",
	} {
		if got := Infer(fmt.Appendf(nil, `{%q:1}`, key)).FormatTypeScript(99); got != "Record<string, number>" {
			t.Errorf("got %s", got)
		}
	}
	for _, key := range strings.Fields("id _id html_url createdAt InstanceId STATUS ipv4 p95 base64 isReadOnly totalCountOfItems") {
		if isDataKey([]byte(key)) {
			t.Errorf("%s was classified as a data key", key)
		}
	}
}

func generateRows(n int) []byte {
	return []byte(`{"rows":[` + strings.Repeat(`{"id":1,"user":{"login":"x"},"tags":["a","b"]},`, n) + `{"id":2}],"next":"x"}`)
}

func TestLargeValuesAreSampled(t *testing.T) {
	data := generateRows(100_000)
	if allocations := testing.AllocsPerRun(1, func() { Infer(data) }); allocations > 10_000 {
		t.Errorf("%v allocations", allocations)
	}
	if got := Infer(data).FormatTypeScript(200); !strings.HasSuffix(got, "tags: string[]}[], next: string}") {
		t.Errorf("got %s", got)
	}
	if got := Infer([]byte(strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6))).countNodes(); got != maxDepth+1 {
		t.Errorf("a deep value has a shape of size %d", got)
	}
}

func FuzzOf(f *testing.F) {
	f.Add(generateRows(2), []byte(`{"rows":{"1":[null]}}`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		s := Merge(Infer(a), Infer(b))
		if s == nil {
			if jsontext.Value(a).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
				t.Fatalf("%s has no shape", a)
			}
			return
		}
		var decoded *Shape
		stored, _ := json.Marshal(s)
		err := json.Unmarshal(stored, &decoded)
		if err != nil || !decoded.Valid() || !reflect.DeepEqual(decoded, s) || len(s.FormatTypeScript(50)) > 50 {
			t.Errorf("%s: %v", stored, err)
		}
	})
}

func BenchmarkOf50MB(b *testing.B) {
	data := generateRows(1_100_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Infer(data)
	}
}

package transport

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/ipc/linereader"
)

// FuzzParse checks parseMessage on valid JSON, both for small results and for large ones that it does not scan.
func FuzzParse(f *testing.F) {
	f.Add(`{"a":"}"}`, uint8(0))
	f.Add(`{"id":9,"b":{"c":[{}]}} `, uint8(3))
	f.Add(`"\"}"`, uint8(4))
	f.Fuzz(func(t *testing.T, value string, order uint8) {
		deliverMessages(discardReceiver{}, []byte(value), false, 0)
		findResponseID([]byte(value), []byte(value))
		if !jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			return
		}
		for _, padding := range []int{0, largeMessageSize} {
			result := fmt.Sprintf(`{"pad":"%s","value":%s}`, strings.Repeat("x", padding), value)
			members := []string{`"jsonrpc": "2.0"`, `"id" :7 `, `"result": ` + result}
			rand.New(rand.NewPCG(uint64(order), 0)).Shuffle(3, func(i, j int) { members[i], members[j] = members[j], members[i] })
			text := []byte("{" + strings.Join(members, ",") + "}")
			if m, ok := parseMessage(text); !ok || ParseID(m.ID) != 7 || string(m.Result) != result {
				t.Fatalf("%.200s: got id %s and %.200s", text, m.ID, m.Result)
			}
			if padding > 0 && findResponseID(text[:linereader.TruncatedEndSize], text[len(text)-linereader.TruncatedEndSize:]) != 7 {
				t.Fatalf("%.200s: its ends do not give its id", text)
			}
		}
	})
}

type discardReceiver struct{ Receiver }

func (discardReceiver) Receive(Message) bool           { return true }
func (discardReceiver) ReportInvalidOutput([]byte)     {}
func (discardReceiver) FailRequest(int64, error, bool) {}

func readEvents(stream io.Reader, limit int) (all []string, reader eventReader) {
	reader.setSource(stream, limit)
	for e, err := reader.readEvent(); err == nil; e, err = reader.readEvent() {
		if e.Head != nil {
			e.Data = fmt.Append(nil, "too large, for ", findResponseID(e.Head, e.Data))
		}
		all = append(all, e.name+"|"+string(e.Data))
	}
	return all, reader
}

func TestEvents(t *testing.T) {
	large := strings.Repeat("x", 50_000)
	got, reader := readEvents(strings.NewReader("\ufeffdata: a\n\n: comment\n\nevent: e\r\ndata:b\r\ndata:  c\r\n\r\nid: 1\nretry: 20\nevent: lost\ndata:\n\n"+
		`data: {"result":{"a":"`+large+`"},"id":5}`+"\n\n"+
		`data: {"id":6,"result":[`+strings.Repeat("\ndata: 1,", 20_000)+"1]}\n\nid: 2\ndata: cut short\n"), 10_000)
	if expected := []string{"|a", "e|b\n c", "|too large, for 5", "|too large, for 6"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
	if reader.lastID != "1" || reader.retry.Milliseconds() != 20 {
		t.Errorf("it would resume from %q after %v", reader.lastID, reader.retry)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add([]byte("event: a\r\ndata: b\ndata\n\nid: 3\nretry: x\n\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		atOnce, _ := readEvents(bytes.NewReader(stream), len(stream))
		if inPieces, _ := readEvents(iotest.OneByteReader(bytes.NewReader(stream)), len(stream)); !slices.Equal(atOnce, inPieces) {
			t.Errorf("%q at once, but %q in pieces", atOnce, inPieces)
		}
	})
}

func TestConnectErrorIsReportedAsUnsent(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	dead := httptest.NewServer(nil)
	defer plain.Close()
	dead.Close()
	for name, c := range map[string]struct{ targetURL, proxy string }{
		"a bad certificate":    {untrusted.URL, ""},
		"no TLS":               {"https://" + plain.Listener.Addr().String(), ""},
		"a dead proxy":         {plain.URL, dead.URL},
		"a proxy that refuses": {untrusted.URL, plain.URL},
	} {
		e := newEndpoint(Remote{}, discardReceiver{})
		if c.proxy != "" {
			e.client.Transport.(*http.Transport).Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(c.proxy) }
		}
		_, err := e.sendRequest(t.Context(), http.MethodPost, c.targetURL, nil, nil) //nolint:bodyclose // there is none
		e.stopRequests()
		if !errors.Is(err, ErrUnreachable) || mayHaveExecuted(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

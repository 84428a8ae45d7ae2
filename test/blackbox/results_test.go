package blackbox_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strconv"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

// formatRawCall returns a script expression that the test server answers with one content block.
func formatRawCall(block string) string {
	return "tools.fx.raw({result: " + strconv.Quote(`{"content":[`+block+`]}`) + "})"
}

func TestTextFileSentAsBlobIsText(t *testing.T) {
	server := testserver.Config("fx")
	server.Secrets = []string{"k3y-0123456789"}
	host := newHost(t, codemode.Options{Servers: []codemode.Server{server}})
	for _, test := range []struct{ mediaType, data, check string }{
		{"text/plain", "first line", "text first line"},
		{"application/octet-stream", "\uFEFFcafé", "text café"},
		{"application/json", `{"a":1}`, `json {"a":1}`},
		{"text/csv; charset=windows-1252", "caf\xe9", "text café"},
		{"text/plain", "\xff\xfeh\x00i\x00", "text hi"},
		{"text/plain", "KEY=k3y-0123456789", "lacks 0123456789"},
		{"application/octet-stream", "\x00\x01\x02", "has left out"},
	} {
		block := fmt.Sprintf(`{"type":"resource","resource":{"uri":"file:///a","mimeType":%q,"blob":%q}}`, test.mediaType, base64.StdEncoding.EncodeToString([]byte(test.data)))
		expect(t, host, script("return await "+formatRawCall(block)), test.check)
	}
}

func TestOversizedImageIsScaled(t *testing.T) {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 20, 16_000))); err != nil {
		t.Fatal(err)
	}
	block := fmt.Sprintf(`{"type":"image","mimeType":"image/png","data":%q}`, base64.StdEncoding.EncodeToString(encoded.Bytes()))
	result := expect(t, newHost(t, codemode.Options{}), script("await "+formatRawCall(block)), "has [image]")
	size, err := png.DecodeConfig(bytes.NewReader(result.Content[len(result.Content)-1].Data))
	if err != nil || size.Width != 10 || size.Height != 8000 {
		t.Errorf("the image is %d×%d: %v", size.Width, size.Height, err)
	}
}

func TestValidationCanBeTurnedOff(t *testing.T) {
	const code = `return tools.fx.paint(JSON.parse('{"colour": "blue"}'))`
	server := testserver.Config("fx")
	expect(t, newHost(t, codemode.Options{Servers: []codemode.Server{server}}), script(code), `error "validate": false`)
	server.SkipValidation = true
	expect(t, newHost(t, codemode.Options{Servers: []codemode.Server{server}}), script(code), "text called paint")
}

func TestEnumThatContradictsItsTypeIsLeftToServer(t *testing.T) {
	var log inputLog
	server := startMockServer(t, mockTool{"get", readOnlyAnnotations, `{"type":"object","properties":{"size":{"type":"integer","enum":["1","2"]}}}`, log.recordInput})
	expect(t, newHost(t, codemode.Options{Servers: []codemode.Server{server}}), script(`return tools.m.get({size: "1"})`), "text ok")
}

package blackbox_test

import (
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
)

const declareImage = `const image = {type: "image", mimeType: "image/gif", data: "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="};`

func TestReturnedImageIsAttachedOnce(t *testing.T) {
	code := declareImage + `await tools.fx.raw({result: JSON.stringify({content: [image]})}); return [image, image].map(block => ({...block}));`
	result := expect(t, newHost(t, codemode.Options{}), script(code), "has (attachment 1)", "lacks (attachment 2)")
	if content := result.Content; len(content) != 2 || content[1].Type != "image" || content[1].MIMEType != "image/gif" {
		t.Errorf("got %+v, expected the value and one image", content)
	}
}

func TestReturnedImageIsSubjectToTheMediaLimit(t *testing.T) {
	host := newHost(t, codemode.Options{Limits: limits.Limits{Media: 10}})
	expect(t, host, script(declareImage+"return image;"), "has (not attached)", "has limits.media", "lacks [image]")
}

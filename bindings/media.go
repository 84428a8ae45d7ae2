package bindings

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// maxMediaBlocks bounds the media of one run by count, as Limits.Media does by size.
const maxMediaBlocks = 20

var errNotMedia = errors.New("neither text nor media")

// decodeMedia returns the block as an image or audio block for the model. A model's provider rejects a whole request over
// one invalid image, and every later request of that conversation, so a block that may be invalid is an error.
func (b *contentBlock) decodeMedia() (run.Block, error) {
	declared := rawjson.Text(b.mimeType)
	kind := rawjson.Text(b.kind)
	if kind == "resource" {
		kind, _, _ = strings.Cut(declared, "/")
	}
	if kind != "image" && kind != "audio" {
		return run.Block{}, fmt.Errorf("a block of type %q that is %w", truncate.Text(rawjson.Text(b.kind)+" "+declared, 100), errNotMedia)
	}
	data, err := decodeBase64(rawjson.Text(b.data))
	if err != nil || len(data) == 0 {
		return run.Block{}, fmt.Errorf("an %s that is not valid base64", kind)
	}
	detected := http.DetectContentType(data)
	switch {
	case kind == "audio" && strings.HasPrefix(declared, "audio/") && !strings.HasPrefix(detected, "text/"):
		return run.Block{Type: kind, MIMEType: declared, Data: data}, nil
	case kind == "audio":
		return run.Block{}, errors.New("an audio block that holds no sound")
	case !isCompleteImage(detected, data):
		return run.Block{}, errors.New("an image that is not a whole PNG, JPEG, GIF or WebP file")
	}
	return run.Block{Type: kind, MIMEType: detected, Data: data}, nil
}

// isCompleteImage reports whether data ends as its format requires, which a truncated file does not.
func isCompleteImage(mimeType string, data []byte) bool {
	switch mimeType {
	case "image/png":
		return len(data) > 56 && string(data[12:16]) == "IHDR" && bytes.Contains(data, []byte("IEND\xaeB`\x82"))
	case "image/jpeg":
		return bytes.LastIndex(data, []byte("\xff\xd9")) > max(bytes.LastIndex(data, []byte("\xff\xda")), 64)
	case "image/gif":
		return len(data) > 24 && bytes.HasSuffix(data, []byte("\x00;"))
	case "image/webp":
		return int(binary.LittleEndian.Uint32(data[4:]))+8 <= len(data)
	}
	return false
}

// attachMedia keeps the media of a call for the model, and adds a note for each block that is left out. It requires d.mu.
func (d *Dispatcher) attachMedia(call *callState, media []run.Block, mediaErrors []error) {
	limit := d.settings.Limits.Media
	for _, block := range media {
		if len(d.media) >= maxMediaBlocks || d.mediaBytes+len(block.Data) > int(limit) {
			mediaErrors = append(mediaErrors, fmt.Errorf("more media than one run passes on (%d blocks or %v, limits.media)", maxMediaBlocks, limit))
			continue
		}
		d.mediaBytes += len(block.Data)
		d.media = append(d.media, attachment{call.ID, block})
	}
	for _, err := range mediaErrors {
		d.addNoteLocked(fmt.Sprintf("%s gave %v. It was left out; .raw(input) gives the whole result.", call.Name(), err))
	}
}

// An attachment is a media block and the call that returned it.
type attachment struct {
	callID int
	run.Block
}

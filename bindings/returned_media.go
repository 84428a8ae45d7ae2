package bindings

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// maxReturnedMediaDepth limits how deep in a script's value a media block is found.
const maxReturnedMediaDepth = 16

// AttachReturnedMedia adds the MCP image and audio blocks in a script's value to s.Media, before the media of its calls.
// It returns the JSON of the value without their data, or nil if the value has no such block.
func (s *Summary) AttachReturnedMedia(outcome *run.Outcome, limit limits.Size) []byte {
	value := outcome.Value
	if outcome.IsText || !bytes.Contains(value, []byte(`"type":"image"`)) && !bytes.Contains(value, []byte(`"type":"audio"`)) {
		return nil
	}
	e := mediaExtractor{summary: s, value: value, remainingBytes: int(limit), limit: limit}
	e.walkValue(0, 0)
	if e.output == nil {
		return nil
	}
	for _, block := range s.Media {
		e.addBlock(block)
	}
	s.Media = e.media
	return append(e.output, value[e.copied:]...)
}

// A mediaExtractor copies a JSON value to output and moves the data of its media blocks to media.
type mediaExtractor struct {
	summary        *Summary
	value, output  []byte
	copied         int // the length of the prefix of value that output represents
	media          []run.Block
	remainingBytes int
	limit          limits.Size
}

// walkValue visits the value at start and returns its end.
func (e *mediaExtractor) walkValue(start, depth int) int {
	switch {
	case start == len(e.value):
		return -1
	case depth == maxReturnedMediaDepth:
	case e.value[start] == '[':
		return rawjson.WalkArray(e.value, start, func(start int) int { return e.walkValue(start, depth+1) })
	case e.value[start] == '{':
		return e.walkObject(start, depth)
	}
	return rawjson.SkipValue(e.value, start)
}

func (e *mediaExtractor) walkObject(start, depth int) int {
	var block contentBlock
	dataStart := 0
	end := rawjson.WalkObject(e.value, start, func(key []byte, start int) int {
		end := e.walkValue(start, depth+1)
		switch member := e.value[start:max(start, end)]; string(key) {
		case "type":
			block.kind = member
		case "mimeType":
			block.mimeType = member
		case "data":
			block.data = member
			dataStart = start
		}
		return end
	})
	isMedia := string(block.kind) == `"image"` || string(block.kind) == `"audio"`
	if isMedia && len(block.data) > 0 && dataStart >= e.copied {
		e.extractBlock(block, dataStart)
	}
	return end
}

// extractBlock attaches a valid block and replaces its data. An invalid block stays in the value, because it may be ordinary data.
func (e *mediaExtractor) extractBlock(block contentBlock, dataStart int) {
	media, err := block.decodeMedia()
	if err != nil {
		if block.mimeType != nil {
			e.addNote(fmt.Sprintf(`The value has %v, so it is shown as text. A media block is {type: "image", data: base64String, mimeType}.`, err))
		}
		return
	}
	placeholder := `"(not attached)"`
	if index := e.addBlock(media); index >= 0 {
		placeholder = fmt.Sprintf(`"(attachment %d)"`, index+1)
	}
	e.output = append(append(e.output, e.value[e.copied:dataStart]...), placeholder...)
	e.copied = dataStart + len(block.data)
}

// addBlock returns the index of block in e.media, and adds it unless it is a duplicate. It returns -1 if a limit is reached.
func (e *mediaExtractor) addBlock(block run.Block) int {
	if index := slices.IndexFunc(e.media, func(other run.Block) bool { return bytes.Equal(other.Data, block.Data) }); index >= 0 {
		return index
	}
	if len(e.media) == maxMediaBlocks || len(block.Data) > e.remainingBytes {
		e.addNote(fmt.Sprintf("Some media was omitted: one run returns at most %d blocks or %v (limits.media).", maxMediaBlocks, e.limit))
		return -1
	}
	e.remainingBytes -= len(block.Data)
	e.media = append(e.media, block)
	return len(e.media) - 1
}

func (e *mediaExtractor) addNote(note string) {
	if !slices.Contains(e.summary.Notes, note) {
		e.summary.Notes = append(e.summary.Notes, note)
	}
}

package bindings

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// A convertedResult is a Result as the script and the model get it.
type convertedResult struct {
	reply       run.Reply
	media       []run.Block
	mediaErrors []error // one for each block that cannot be passed on
	extraText   []byte  // a JSON string: the text of the result, if the value does not have its information
	isMalformed bool
}

// convertResult converts the result of a call of tool. With raw set, the script gets the whole MCP result.
func convertResult(result Result, tool *catalog.Entry, raw bool) convertedResult {
	switch {
	case raw && !result.IsRaw && (result.Value != nil || result.IsToolError):
		return convertedResult{reply: run.Reply{Kind: run.ReplyJSON, Data: formatAsToolResult(result)}}
	case result.IsToolError:
		return convertedResult{reply: newErrorReply(tool.Path + " failed: " + result.Err.Error()), media: result.Media}
	case result.Err != nil:
		return convertedResult{reply: newErrorReply(result.Err.Error())}
	case result.Value != nil:
		return convertedResult{reply: run.Reply{Kind: run.ReplyJSON, Data: result.Value}, media: result.Media}
	case raw:
		return convertedResult{reply: run.Reply{Kind: run.ReplyJSON, Data: result.Exact()}}
	}
	parts, ok := parseToolResult(result.Raw)
	if !ok {
		return convertedResult{reply: newErrorReply(tool.Path + " ran, but its result is malformed"), isMalformed: true}
	}
	converted := convertedResult{extraText: parts.findExtraText()}
	converted.reply = parts.buildReply(tool)
	for _, block := range parts.nonText {
		media, err := block.decodeMedia()
		if err == nil {
			converted.media = append(converted.media, media)
		} else if parts.structured == nil || !errors.Is(err, errNotMedia) { // structured content stands for an unknown block
			converted.mediaErrors = append(converted.mediaErrors, err)
		}
	}
	return converted
}

// formatAsToolResult returns Value and Media in the shape of an MCP result, which .raw gives for every tool.
func formatAsToolResult(result Result) []byte {
	blocks := make([][]byte, len(result.Media))
	for i, block := range result.Media {
		blocks[i] = fmt.Appendf(nil, `{"type":"%s","mimeType":%s,"data":"%s"}`,
			block.Type, rawjson.AppendQuoted(nil, block.MIMEType), base64.StdEncoding.EncodeToString(block.Data))
	}
	if result.Err != nil {
		text := fmt.Appendf(nil, `{"type":"text","text":%s}`, rawjson.AppendQuoted(nil, result.Err.Error()))
		return fmt.Appendf(nil, `{"content":[%s],"isError":true}`, bytes.Join(slices.Insert(blocks, 0, text), []byte(",")))
	}
	return fmt.Appendf(nil, `{"content":[%s],"structuredContent":%s}`, bytes.Join(blocks, []byte(",")), result.Value)
}

// A toolResult is the parts of an MCP result, each still in the server's bytes.
type toolResult struct {
	structured []byte
	texts      [][]byte // JSON strings
	nonText    []contentBlock
	isError    bool
}

// A contentBlock is a content block, or the resource that it embeds. Its fields are JSON.
type contentBlock struct {
	kind, text, data, mimeType []byte
	whole                      []byte
}

// parseToolResult finds the parts in one pass, since one of them may be megabytes long.
func parseToolResult(raw []byte) (r toolResult, ok bool) {
	end := rawjson.WalkObject(raw, rawjson.SkipSpace(raw, 0), func(key []byte, start int) int {
		if string(key) == "content" && start < len(raw) && raw[start] == '[' {
			return rawjson.WalkArray(raw, start, func(start int) int { return r.parseBlock(raw, start) })
		}
		end := rawjson.SkipValue(raw, start)
		switch {
		case end < 0:
		case string(key) == "structuredContent" && raw[start] != 'n':
			r.structured = raw[start:end]
		case string(key) == "isError":
			r.isError = string(raw[start:end]) == "true" || string(raw[start:end]) == `"true"`
		}
		return end
	})
	return r, end >= 0
}

func (r *toolResult) parseBlock(raw []byte, start int) int {
	var b contentBlock
	end := b.parse(raw, start)
	if end < 0 {
		return end
	}
	b.whole = raw[start:end]
	switch {
	case len(b.text) > 0 && b.text[0] == '"':
		r.texts = append(r.texts, b.text)
	case string(b.kind) == `"resource_link"`:
		r.texts = append(r.texts, rawjson.AppendQuoted(nil, b.whole))
	default:
		r.nonText = append(r.nonText, b)
	}
	return end
}

func (b *contentBlock) parse(raw []byte, start int) int {
	if raw[start] != '{' {
		return rawjson.SkipValue(raw, start)
	}
	return rawjson.WalkObject(raw, start, func(key []byte, start int) int {
		end := rawjson.SkipValue(raw, start)
		if end < 0 {
			return end
		}
		if string(key) != "resource" {
			b.setField(key, raw[start:end])
			return end
		}
		for key, value := range rawjson.Members(raw[start:end]) {
			b.setField(key, value)
		}
		return end
	})
}

func (b *contentBlock) setField(key, value []byte) {
	switch string(key) {
	case "type":
		b.kind = value
	case "text":
		b.text = value
	case "data", "blob":
		b.data = value
	case "mimeType":
		b.mimeType = value
	}
}

// buildReply returns what the script gets: the structured content, else the text, else null.
func (r *toolResult) buildReply(tool *catalog.Entry) run.Reply {
	switch {
	case r.isError:
		message := rawjson.Text(r.joinTexts())
		if message == "" {
			message = string(r.structured)
		}
		if strings.TrimSpace(message) == "" {
			message = "its server reported an error, with no text"
		}
		return newErrorReply(fmt.Sprintf("%s failed: %s", tool.Path, message))
	case r.structured != nil:
		if tool.WrapsResult {
			if inner := rawjson.Get(r.structured, "result"); inner != nil {
				r.structured = inner
			}
		}
		return run.Reply{Kind: run.ReplyJSON, Data: r.structured}
	case len(r.texts) > 0:
		if array := joinAsArray(r.texts); array != nil {
			return run.Reply{Kind: run.ReplyText, Data: array}
		}
		return run.Reply{Kind: run.ReplyText, Data: r.joinTexts()}
	}
	return run.Reply{Kind: run.ReplyJSON, Data: []byte("null")}
}

// findExtraText returns the text, as a JSON string, if the script gets structured content that lacks its information.
func (r *toolResult) findExtraText() []byte {
	if r.isError || r.structured == nil || len(r.texts) == 0 {
		return nil
	}
	text := r.joinTexts()
	if isRestatedBy(text, r.structured) {
		return nil
	}
	return text
}

// joinTexts joins the texts with newlines, as one JSON string.
func (r *toolResult) joinTexts() []byte {
	if len(r.texts) == 1 {
		return r.texts[0]
	}
	joined := []byte{'"'}
	for i, text := range r.texts {
		if i > 0 {
			joined = append(joined, `\n`...)
		}
		joined = append(joined, text[1:len(text)-1]...)
	}
	return append(joined, '"')
}

func newErrorReply(message string) run.Reply {
	return run.Reply{Kind: run.ReplyError, Data: []byte(message)}
}

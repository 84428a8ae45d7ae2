package globals

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/limits"
)

// decompressionShare is the ratio of limits.memory to the maximum decompressed size. The output exists
// twice while it is collected, and again when the script converts it to a string.
const decompressionShare = 4

const gzipMagic = "\x1f\x8b"

// compressBytes implements host.compress(format, bytes, level), which returns an ArrayBuffer.
func (r *realm) compressBytes(call goja.FunctionCall) goja.Value {
	var output bytes.Buffer
	var writer io.WriteCloser
	var err error
	switch level := int(call.Argument(2).ToInteger()); call.Argument(0).String() {
	case "gzip":
		writer, err = gzip.NewWriterLevel(&output, level)
	case "zlib":
		writer, err = zlib.NewWriterLevel(&output, level)
	default:
		writer, err = flate.NewWriter(&output, level)
	}
	if err == nil {
		_, err = writer.Write(r.exportBytes(call.Argument(1)))
		err = errors.Join(err, writer.Close())
	}
	if err != nil {
		panic(r.env.Values.NewError("RangeError", err.Error()))
	}
	return r.vm.ToValue(r.vm.NewArrayBuffer(output.Bytes()))
}

// decompressBytes implements host.decompress(format, bytes, maxOutputLength), which returns an ArrayBuffer.
func (r *realm) decompressBytes(call goja.FunctionCall) goja.Value {
	format := call.Argument(0).String()
	limit := r.env.MemoryLimit() / decompressionShare
	limitSource := "a quarter of limits.memory"
	if requested := call.Argument(2).ToFloat(); requested < float64(limit) {
		limit = limits.Size(requested)
		limitSource = "maxOutputLength"
	}
	output, err := decompress(format, r.exportBytes(call.Argument(1)), int64(limit)+1)
	switch {
	case len(output) > int(limit):
		panic(r.newZlibError("RangeError", "ERR_BUFFER_TOO_LARGE", "The decompressed data is larger than "+limit.String()+" ("+limitSource+")"))
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		panic(r.newZlibError("Error", "Z_BUF_ERROR", "unexpected end of file: the "+format+" data is truncated"))
	case errors.Is(err, gzip.ErrHeader) || errors.Is(err, zlib.ErrHeader):
		const hint = ` format. gunzipSync reads gzip, inflateSync reads zlib, and Buffer.from(text, "base64") decodes Base64.`
		panic(r.newZlibError("Error", "Z_DATA_ERROR", "incorrect header check: the data is not in the "+format+hint))
	case err != nil:
		panic(r.newZlibError("Error", "Z_DATA_ERROR", "The "+format+" data is corrupt: "+err.Error()))
	}
	return r.vm.ToValue(r.vm.NewArrayBuffer(output))
}

func (r *realm) newZlibError(kind, code, message string) *goja.Object {
	errorObject := r.env.Values.NewError(kind, message)
	gojaunsafe.DefineData(errorObject, "code", r.vm.ToValue(code))
	return errorObject
}

// decompress returns up to maxLength bytes of the decompressed data.
func decompress(format string, data []byte, maxLength int64) ([]byte, error) {
	input := bytes.NewReader(data)
	var reader io.Reader
	var err error
	switch format {
	case "gzip":
		if len(data) >= len(gzipMagic) && !bytes.HasPrefix(data, []byte(gzipMagic)) {
			return nil, gzip.ErrHeader
		}
		members := &gzipMemberReader{data: data, input: input}
		err = members.openMember()
		reader = members
	case "zlib":
		reader, err = zlib.NewReader(input)
	default:
		reader = flate.NewReader(input)
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxLength))
}

// A gzipMemberReader reads concatenated gzip members. Like Node.js, it ignores zero padding after the last one.
type gzipMemberReader struct {
	data   []byte
	input  *bytes.Reader // of data
	member gzip.Reader
}

func (g *gzipMemberReader) openMember() error {
	err := g.member.Reset(g.input)
	g.member.Multistream(false)
	return err
}

func (g *gzipMemberReader) Read(buffer []byte) (int, error) {
	count, err := g.member.Read(buffer)
	if rest := g.data[len(g.data)-g.input.Len():]; errors.Is(err, io.EOF) && len(rest) > 0 && rest[0] != 0 {
		err = g.openMember()
	}
	return count, err
}

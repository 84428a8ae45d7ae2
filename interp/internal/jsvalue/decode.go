package jsvalue

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/alloc"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// Decode returns the value of JSON from the host, such as a tool result. The caller must not modify data afterwards.
// An integer that a float64 cannot represent exactly becomes a BigInt. NaN, Infinity and -Infinity are accepted as numbers.
func (r *Realm) Decode(data []byte) (goja.Value, error) {
	text := gojaunsafe.AsString(data)
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return r.parseToolJSON(text)
}

// DecodeText decodes the JSON string quoted. If its content is a JSON object or array, it returns that value instead of the string.
func (r *Realm) DecodeText(quoted []byte) (goja.Value, error) {
	content, exact := rawjson.AppendUnquoted(alloc.Make[byte](len(quoted)), quoted)
	text := gojaunsafe.AsString(content)
	value := r.vm.ToValue(text)
	if !exact {
		var err error
		value, err = r.Decode(quoted)
		if err != nil {
			return nil, err
		}
		text = escapeLoneSurrogates(value)
	}
	if rawjson.StartsContainer(content) {
		if parsed, err := r.parseToolJSON(text); err == nil {
			return parsed, nil
		}
	}
	return value, nil
}

// parseToolJSON returns the value of a tool's JSON.
func (r *Realm) parseToolJSON(text string) (goja.Value, error) {
	doc, root, err := r.indexDocument(text, true)
	if err != nil {
		return nil, err
	}
	return doc.decodeValue(root), nil
}

func (d *document) isContainer(n node) bool { return d.text[n.start] == '{' || d.text[n.start] == '[' }

func (d *document) members(container node) []node {
	g := d.containers[container.detail]
	return d.nodes[g.first : g.first+g.count]
}

// quotedKey returns the source text of the key of member, including the quotes.
func (d *document) quotedKey(member node) string {
	end := member.start - 1
	for d.text[end] != '"' {
		end--
	}
	return d.text[member.keyOffset-1 : end+1]
}

// rawKey returns the source text of the key of member, without the quotes. Escapes are not decoded.
func (d *document) rawKey(member node) string {
	quoted := d.quotedKey(member)
	return quoted[1 : len(quoted)-1]
}

func (d *document) decodeValue(n node) goja.Value {
	vm := d.realm.vm
	text := d.text[n.start:n.end]
	switch text[0] {
	case '"':
		return d.realm.decodeString(text, n.detail&flagEscaped != 0)
	case '{':
		if view := d.newView(n); view != nil {
			return view
		}
		return d.decodeObject(n)
	case '[':
		members := d.members(n)
		elements := make([]goja.Value, len(members))
		for i, member := range members {
			elements[i] = d.decodeValue(member)
		}
		return d.realm.arrays.New(elements)
	case 't', 'f':
		return vm.ToValue(text[0] == 't')
	case 'n':
		return goja.Null()
	}
	return d.decodeNumber(text)
}

func (d *document) decodeObject(n node) *goja.Object {
	r := d.realm
	object := r.vm.NewObject()
	members := d.members(n)
	for _, member := range members {
		key := d.quotedKey(member)
		value := d.decodeValue(member)
		if strings.IndexByte(key, '\\') < 0 {
			gojaunsafe.AddProperty(object, len(members), key[1:len(key)-1], value)
			continue
		}
		// A key with a lone surrogate cannot be a Go string, so pass it as a JavaScript value.
		descriptor := r.vm.CreateObject(nil)
		gojaunsafe.DefineData(descriptor, "value", value)
		for _, attribute := range []string{"writable", "enumerable", "configurable"} {
			gojaunsafe.DefineData(descriptor, attribute, r.vm.ToValue(true))
		}
		callOrThrow(r.lookUpBuiltin("Reflect", "defineProperty"), nil, object, r.decodeString(key, true), descriptor)
	}
	return object
}

func (d *document) decodeNumber(text string) goja.Value {
	vm := d.realm.vm
	isInteger := true
	for i := 1; i < len(text); i++ {
		isInteger = isInteger && text[i]-'0' < 10
	}
	if isInteger && len(text) <= 15 && text != "-0" {
		n, _ := strconv.ParseInt(text, 10, 64)
		return vm.ToValue(n)
	}
	float, _ := strconv.ParseFloat(text, 64) // out of range returns infinity, as JSON.parse requires
	if isInteger && !d.isExactFloat(float, text) {
		if exact, ok := new(big.Int).SetString(text, 10); ok {
			return vm.ToValue(exact)
		}
	}
	return vm.ToValue(float)
}

// isExactFloat reports whether the shortest decimal form of float equals integer. In a tool result, the exact value must also
// equal integer. JSON.parse does not require that, so that a large number round-trips through JSON.stringify.
func (d *document) isExactFloat(float float64, integer string) bool {
	return strconv.FormatFloat(float, 'f', -1, 64) == integer && (!d.fromTool || PrintsExactly(float))
}

// PrintsExactly reports whether the shortest decimal form of a finite integer, which JavaScript prints, is its exact value.
// It is false for 2**63, which is printed as 9223372036854776000.
func PrintsExactly(integer float64) bool {
	return strconv.FormatFloat(integer, 'f', -1, 64) == strconv.FormatFloat(integer, 'f', 0, 64)
}

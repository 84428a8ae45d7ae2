package rawjson

import "testing"

func TestPointerResolvesReferenceTokens(t *testing.T) {
	const document = `{"a b":1,"a/b":2,"~1":3,"100%":4,"":5,"list":[6,{"0":7}]}`
	root := []byte(document)
	readCount := 0
	index := Index{ReserveRead: func([]byte) bool { readCount++; return true }}
	for reference, expected := range map[string]string{
		"#": document, "#/a%20b": "1", "#/a b": "1", "#/a~1b": "2", "#/~01": "3", "#/100%25": "4", "#/100%": "4", "#/": "5",
		"#/list/0": "6", "#/list/1/0": "7",
		"#/list/2": "", "#/list/00": "", "#/none/0": "", "#list": "", "other.json#/list": "", "": "",
	} {
		if got := Pointer(root, reference, index.Child); string(got) != expected {
			t.Errorf("%q: got %s, expected %s", reference, got, expected)
		}
	}
	if readCount != 3 {
		t.Errorf("read the 3 containers %d times", readCount)
	}
}

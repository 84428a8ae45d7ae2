package schemaref

import "testing"

const (
	rowSchema = `{"$id":"urn:row","$anchor":"row","properties":{"id":1}}`
	document  = `{"$defs":{"Row":` + rowSchema + `,"a/b c":[2,3]},"definitions":{"Old":{"$anchor":"old"}},"properties":{"id":4}}`
)

func TestResolve(t *testing.T) {
	resolver := NewResolver([]byte(document), nil)
	for _, test := range []struct{ ref, expectedByPointer, expectedWithAnchors string }{
		{"#", document, document},
		{"#/$defs/Row", rowSchema, rowSchema},
		{"#/$defs/a~1b%20c/1", "3", "3"},
		{"#row", "", rowSchema},
		{"#old", "", `{"$anchor":"old"}`},
		{"urn:row", "", rowSchema},
		{"urn:row#/properties/id", "", "1"},
		{"#/$defs/missing", "", ""},
		{"#missing", "", ""},
		{"other.json#/properties/id", "", ""},
	} {
		byPointer := resolver.ResolvePointer(test.ref)
		if string(byPointer) != test.expectedByPointer {
			t.Errorf("ResolvePointer(%q) = %q, expected %q", test.ref, byPointer, test.expectedByPointer)
		}
		withAnchors := resolver.ResolveWithAnchors(test.ref)
		if string(withAnchors) != test.expectedWithAnchors {
			t.Errorf("ResolveWithAnchors(%q) = %q, expected %q", test.ref, withAnchors, test.expectedWithAnchors)
		}
	}
}

func TestResolveInResource(t *testing.T) {
	root := []byte(document)
	resolver := NewResolver(root, nil)
	row := resolver.ResolvePointer("#/$defs/Row")
	for _, test := range []struct {
		ref                              string
		base                             []byte
		expectedSchema, expectedResource string
	}{
		{"#/properties/id", root, "4", document},
		{"#/properties/id", row, "1", rowSchema},
		{"#/$defs/Row/properties/id", root, "1", rowSchema},
	} {
		schema, resource := resolver.ResolveInResource(test.ref, test.base)
		if string(schema) != test.expectedSchema || string(resource) != test.expectedResource {
			t.Errorf("%s: got %s in %s, expected %s in %s", test.ref, schema, resource, test.expectedSchema, test.expectedResource)
		}
	}
}

func TestBudgetIsReservedOncePerContainer(t *testing.T) {
	reservationCount := 0
	resolver := NewResolver([]byte(document), func([]byte) bool {
		reservationCount++
		return reservationCount <= 2
	})
	for range 2 {
		schema := resolver.ResolvePointer("#/$defs/Row")
		if string(schema) != rowSchema || reservationCount != 2 {
			t.Fatalf("got %q after %d reservations, expected the Row schema after 2", schema, reservationCount)
		}
	}
	schema := resolver.ResolvePointer("#/properties/id")
	if schema != nil {
		t.Errorf("got %q with the budget exhausted, expected nil", schema)
	}
}

package redact_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
)

func TestCredentialIsMaskedOnlyInCredentialPosition(t *testing.T) {
	credentialPositions := []string{
		"DB_LOGIN=$", "export DB_LOGIN='$'\n", `db_login = "$"`, "A=1\nDB_LOGIN: $\nB=2", "DB_LOGIN,$", "| DB_LOGIN | $ |",
		`{"DB_LOGIN": "$"}`, `{"password":"$"}`, `{"adminPassword":"$"}`, `["--password","$"]`, `{"name":"DB_LOGIN","value":"$"}`,
		"- name: DB_LOGIN\n  value: $", "postgres://app:$@db/shop", "redis://:$@cache", `"postgres:\/\/app:$@db"`, "app:$@tcp(db)/shop",
		"postgres%3A%2F%2Fapp%3A$%40db", "Server=db;Pwd=$;", "host=db password=$ port=1", "?api_key=$&a=1", "run --password $", "mysql -p$ shop",
		"Authorization: Bearer $", "<password>$</password>", "WITH PASSWORD '$';", "The password is $.",
	}
	ordinaryData := []string{
		"$", "We use $.", `{"tags":["$"]}`, `{"key":"$"}`, `{"secretName":"$"}`, `["password","$"]`, "mailto:$@example.com",
		"https://example.com/$", "password=$-prod", "password=$9", "DB_LOGIN=\n$", "bypass=$", "OTHER_DB_LOGIN2=$",
	}
	for _, value := range []string{"kubernetes", "12345678", "abc"} {
		redactor := redact.New(redact.Credential{Name: "DB_LOGIN", Value: value}.Encode())
		assertMasked := func(template, replacement string) {
			t.Helper()
			text := strings.ReplaceAll(template, "$", value)
			expected := strings.ReplaceAll(template, "$", replacement)
			if got := redactor.Text(text); got != expected {
				t.Errorf("Text: %s became %s", text, got)
			}
			if got := rawjson.Text(redactor.JSON(rawjson.AppendQuoted(nil, text))); got != expected {
				t.Errorf("JSON: %s became %s", text, got)
			}
		}
		for _, template := range credentialPositions {
			assertMasked(template, redact.Mask)
		}
		for _, template := range ordinaryData {
			assertMasked(template, value)
		}
	}
}

func TestCredentialIsMaskedInBase64AfterItsName(t *testing.T) {
	redactor := redact.New(redact.Credential{Name: "DB_PASSWORD", Value: "kubernetes"}.Encode())
	for _, before := range []string{"", "#\n", "##\n", "###\n"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + "DB_PASSWORD=kubernetes\nCLUSTER=kubernetes\n"))
		decoded, err := base64.StdEncoding.DecodeString(redactor.Text(encoded))
		if expected := before + "DB_PASSWORD=" + redact.Mask + "\nCLUSTER=kubernetes\n"; err != nil || strings.ReplaceAll(string(decoded), "-", "") != expected {
			t.Errorf("got %q, %v", decoded, err)
		}
	}
}

func TestOrdinaryHeaderValueIsMaskedOnlyAfterItsName(t *testing.T) {
	redactor := redact.New(
		redact.EncodeHeader("X-Workspace", "my-team-workspace"), redact.EncodeHeader("X-Custom", "9f86d081884c7d65"),
		redact.EncodeHeader("Authorization", "Bearer first-one"), redact.EncodeHeader("X-Api-Key", "second-one"),
	)
	got := redactor.Text("my-team-workspace 9f86d081884c7d65 first-one second-one x-workspace: my-team-workspace")
	if got != expandMasks("my-team-workspace [redacted] [redacted] [redacted] x-workspace: [redacted]") {
		t.Error(got)
	}
}

func TestJSONInsideStringStaysJSON(t *testing.T) {
	redactor := redact.New(redact.Credential{Value: "12345678"}.Encode(), "84729301")
	for text, expected := range map[string]string{
		`{"phone":4912345678,"id":12345678}`:         `{"phone":4912345678,"id":12345678}`,
		`{"password": 12345678}`:                     `{"password": "[redacted]"}`,
		`[84729301,184729301,0.84729301,84729301.5]`: `["[redacted]",184729301,0.84729301,84729301.5]`,
		"{\"pin\":84729301}\n{\"pin\":1}":            "{\"pin\":\"[redacted]\"}\n{\"pin\":1}",
	} {
		if got := rawjson.Text(redactor.JSON(rawjson.AppendQuoted(nil, text))); got != expandMasks(expected) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestStrictRedactorMasksCredentialAsWholeWord(t *testing.T) {
	redactor := redact.New(redact.Credential{Value: "swordfish"}.Encode(), redact.Credential{Value: "postgres", IsCommon: true}.Encode()).Strict()
	const text = "swordfish swordfishes postgres://postgres:postgres@db"
	if got := redactor.Text(text); got != expandMasks("[redacted] swordfishes postgres://postgres:[redacted]@db") {
		t.Error(got)
	}
}

func FuzzCredential(f *testing.F) {
	f.Add(`{"a":"password=x1","pw":12}`, "pw", "12")
	f.Add(`["{\"token\":5}"]`, "", "5")
	f.Fuzz(func(t *testing.T, data, name, value string) {
		got := redact.New(redact.Credential{Name: name, Value: value}.Encode()).JSON([]byte(data))
		if rawjson.Valid([]byte(data)) && !rawjson.Valid(got) {
			t.Fatalf("got %s", got)
		}
	})
}

package config

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/config/configtest"
	"github.com/codemode/codemode/internal/redact"
)

func TestSettingsAreMaskedOnlyAsCredentials(t *testing.T) {
	root := configtest.Isolate(t)
	const random = "9QpLmTz4VbN7cXr2WdKf8HsYg3JuEa6RoBi1CnMv5ZxD"
	t.Setenv("INHERITED_PASSWORD", "orchard")
	// In each text, <value> must be masked and the rest must not change.
	for env, text := range map[string]string{
		`"GOOGLE_SHEET": "` + random + `"`:        `{"id":"` + random + `"} GOOGLE_SHEET=` + random,
		`"WEATHER": "` + random + `"`:             `{"id":"` + random + `"} WEATHER=<` + random + `> ?key=<` + random + `>`,
		`"WEATHER_KEY": "` + random + `"`:         `{"id":"<` + random + `>"}`,
		`"JIRA_EPIC_KEY": "PROJ-1234"`:            `{"key":"PROJ-1234"} PROJ-12345 JIRA_EPIC_KEY=PROJ-1234`,
		`"PARENT_KEY": "PROJ-1234"`:               `{"key":"PROJ-1234"} PARENT_KEY=PROJ-1234`,
		`"S3_KEY": "reports/2024/quarter-1"`:      `{"key":"reports/2024/quarter-1"}`,
		`"DB_PASSWORD": "12345678"`:               `{"phone":4912345678,"id":12345678} DB_PASSWORD=<12345678>`,
		`"DB_PASSWORD": "kubernetes"`:             `kubernetes is down. DB_PASSWORD: <kubernetes> postgres://app:<kubernetes>@db`,
		`"DB_PASSWORD": "Summer2024"`:             `{"campaign":"Summer2024","password":"<Summer2024>"}`,
		`"DB_PASSWORD": "root"`:                   `/root root:root DB_PASSWORD=<root>`,
		`"DB_PASSWORD": "password"`:               `connect(password=password) DB_PASSWORD=<password>`,
		`"DB_PASSWORD": "Tr0ub4dor"`:              `denied for <Tr0ub4dor>`,
		`"API_TOKEN": "abcd-12345"`:               `rejected <abcd-12345>`,
		`"REQUIRE_PASSWORD": "true"`:              `REQUIRE_PASSWORD=true`,
		`"DB": "postgres://postgres:postgres@db"`: `postgres://postgres:<postgres>@db/postgres`,
		`"MODE": "inherited"`:                     `an orchard INHERITED_PASSWORD=<orchard>`,
	} {
		c := configtest.Must(Load(configtest.WriteFile(t, root+"/config.json", configtest.FormatServerFile(`"command": "x", "env": {`+env+`}`))))
		parts := strings.Split(strings.ReplaceAll(text, ">", "<"), "<")
		actual := redact.New(c.Servers[0].Secrets...).Text(strings.Join(parts, ""))
		for i := 1; i < len(parts); i += 2 {
			parts[i] = redact.Mask
		}
		if expected := strings.Join(parts, ""); actual != expected {
			t.Errorf("%s\n  actual %s\nexpected %s", env, actual, expected)
		}
	}
}

package catalog_test

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/testutil/catalogtest"
)

func parseTool(t *testing.T, definition string) catalog.Tool {
	t.Helper()
	tool, err := catalog.ParseTool([]byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func TestAnnotationsDecideEffect(t *testing.T) {
	for definition, expected := range map[string]catalog.Effect{
		`{"name":"drop_all","annotations":{"readOnlyHint":true,"destructiveHint":true}}`:   catalog.ReadOnly,
		`{"name":"get_page","annotations":{"destructiveHint":"true"}}`:                     catalog.Destructive,
		`{"name":"update_page","annotations":{"destructiveHint":false}}`:                   catalog.Additive,
		`{"name":"get_page","annotations":{"readOnlyHint":false,"destructiveHint":false}}`: catalog.Additive,
		`{"name":"get_page","annotations":{"readOnlyHint":false}}`:                         catalog.Destructive,
		`{"name":"get_page","annotations":{"title":"Page"}}`:                               catalog.ReadOnly,
		`{"name":"frobnicate"}`: catalog.Destructive,
	} {
		if got := parseTool(t, definition).Effect; got != expected {
			t.Errorf("%s is %s, expected %s", definition, got, expected)
		}
	}
	if !parseTool(t, `{"name":"get_page","_meta":{"anthropic/requiresUserInteraction":true}}`).RequiresApproval {
		t.Error("requiresUserInteraction was ignored")
	}
}

func TestInferEffect(t *testing.T) {
	for expected, tools := range map[catalog.Effect][]string{
		catalog.ReadOnly: {
			"getInvoice", "crm_list_contacts", "orders.search", "get_commit", "list_merge_requests", "get_workflow_run", "cluster_status",
			"forecast: Returns the weather for a city.", "whois: This tool looks up a domain", "search_logs: Execute a search over the logs",
			"query_prices: Get the prices of a ticker", "list_users_and_groups",
		},
		catalog.Additive: {"create_invoice", "addComment", "journal_append", "get_or_create_label", "ticket: Creates a ticket"},
		catalog.Destructive: {
			"delete", "frobnicate", "create_or_update_page", "get_and_delete_message", "find_and_modify", "search_replace", "list_clear",
			"view_update", "set_status", "read_and_shred", "create_page: Create or overwrite a page", "get_job: Removes the next job and returns it",
			"query: Run a query", "query: Query the database with SQL", "sql: Returns the rows of a statement", "checkout_status: Updates the status",
			"send_mail", "note: Reads a note, and then deletes it",
		},
	} {
		for _, tool := range tools {
			name, description, _ := strings.Cut(tool, ": ")
			if got, _ := catalog.InferEffect(name, description); got != expected {
				t.Errorf("%q is %s, expected %s", tool, got, expected)
			}
		}
	}
}

// The servers' own annotations are the labels.
func TestInferredEffectsMatchDeclaredOnes(t *testing.T) {
	totals := map[catalog.Effect]int{}
	destructiveCounts := map[catalog.Effect]int{}
	for _, tool := range catalogtest.Load(t, "catalogs").Entries() {
		effect, _ := catalog.InferEffect(tool.Name, tool.Description)
		if tool.EffectOrigin != catalog.Declared {
			continue
		}
		totals[tool.Effect]++
		if effect == catalog.Destructive {
			destructiveCounts[tool.Effect]++
		}
	}
	t.Logf("inferred as destructive: %v of %v", destructiveCounts, totals)
	if 100*destructiveCounts[catalog.Destructive] < 85*totals[catalog.Destructive] || 100*destructiveCounts[catalog.ReadOnly] > 8*totals[catalog.ReadOnly] {
		t.Error("expected at least 85% of the destructive tools, and at most 8% of the read-only ones")
	}
}

package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func generateServers(serverCount, toolsPerServer int) []Server {
	all := make([]Server, serverCount)
	for s := range all {
		all[s].Name = fmt.Sprint("s", s)
		for i := range toolsPerServer {
			all[s].Tools = append(all[s].Tools, Tool{
				Name:        fmt.Sprint("tool", i),
				Description: "Does a thing. And more.",
				InputSchema: []byte(`{"properties":{"id":{"type":"string","description":"Which."}},"required":["id"]}`),
			})
		}
	}
	return all
}

func mustDescribe(t rapid.TB, servers []Server, budget int, pins ...string) string {
	text, err := New(servers).Describe(budget, pins)
	if length := len(utf16.Encode([]rune(text))); err != nil || length > budget {
		t.Fatalf("budget %d: %d characters, %v\n%s", budget, length, err, text)
	}
	return text
}

func findMinBudget() (budget int) {
	for CheckBudget(budget) != nil {
		budget++
	}
	return budget
}

func TestDescriptionIsWithinBudget(t *testing.T) {
	var schemas []string
	for _, pair := range loadSchemaCases(t) {
		schemas = append(schemas, pair[0])
	}
	tool := rapid.Custom(func(t *rapid.T) Tool {
		return Tool{Name: unusualName.Draw(t, ""), Description: rapid.String().Draw(t, ""), InputSchema: []byte(rapid.SampledFrom(schemas).Draw(t, ""))}
	})
	server := rapid.Custom(func(t *rapid.T) Server {
		tools := rapid.SliceOfNDistinct(tool, 0, 30, func(tool Tool) string { return tool.Name }).Draw(t, "")
		return Server{Name: unusualName.Draw(t, ""), Tools: tools, UnavailableReason: rapid.SampledFrom([]string{"", "", "down"}).Draw(t, "")}
	})
	minBudget := findMinBudget()
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.SliceOfNDistinct(server, 0, 20, func(s Server) string { return s.Name }).Draw(t, "servers")
		budget := minBudget + rapid.IntRange(0, 4000).Draw(t, "budget")
		pins := rapid.SliceOfN(unusualName, 0, 3).Draw(t, "pins")
		text := mustDescribe(t, servers, budget, pins...)
		slices.Reverse(servers)
		for _, s := range servers {
			slices.Reverse(s.Tools)
		}
		if mustDescribe(t, servers, budget, pins...) != text {
			t.Fatal("the description depends on the order of servers or tools")
		}
	})
}

func TestDescriptionOfTenThousandToolsIsWithinBudget(t *testing.T) {
	for _, servers := range []int{1, 100, 10_000} {
		for _, budget := range []int{findMinBudget(), DefaultBudget, 50_000} {
			if text := mustDescribe(t, generateServers(servers, 10_000/servers), budget); !strings.Contains(text, "tools not named here") {
				t.Errorf("%d servers in %d: the omitted tools are not counted", servers, budget)
			}
		}
	}
	_, err := New(nil).Describe(findMinBudget()-1, nil)
	if err == nil || !strings.Contains(err.Error(), "catalog.budget") {
		t.Errorf("got %v", err)
	}
}

func TestDetailLevelsAreAddedInOrder(t *testing.T) {
	servers := generateServers(2, 20)
	markers := []string{"tool", "id: string", "// Does a thing.", "Which."}
	for budget := findMinBudget(); budget < 6000; budget += 37 {
		_, text, _ := strings.Cut(mustDescribe(t, servers, budget), "s0 (20)")
		first, second, _ := strings.Cut(strings.ReplaceAll(text, "tools.", ""), "s1 (20)")
		for i, marker := range markers {
			a := strings.Count(first, marker)
			b := strings.Count(second, marker)
			if a-b > 1 || b-a > 1 {
				t.Fatalf("budget %d: namespaces have unequal counts of %q\n%s", budget, marker, text)
			}
			if i > 0 && a+b > 0 && strings.Count(first+second, markers[i-1]) < 40 {
				t.Fatalf("budget %d: %q appears before the previous level is complete\n%s", budget, marker, text)
			}
		}
	}
	if text := mustDescribe(t, servers, 6000); strings.Count(text, "Which.") != 40 || strings.Contains(text, "not named") {
		t.Errorf("a budget of 6000 omits documentation:\n%s", text)
	}
}

func TestPinnedToolsHavePriority(t *testing.T) {
	text := mustDescribe(t, generateServers(500, 20), DefaultBudget, "s499.tool7", "tools.s498.tool1*", "s1.absent", "absent")
	if !strings.Contains(text, "\ns499 (20): …\n tool7({id: string}) // Does a thing.") || strings.Count(text, "// Does") != 12 {
		t.Error(text)
	}
}

func TestPinsWithDotsInTheirNames(t *testing.T) {
	c := New([]Server{{Name: "srv", Tools: []Tool{{Name: "admin.list"}, {Name: "other"}}}, {Name: "a.b", Tools: []Tool{{Name: "admin.list"}}}})
	for pin, server := range map[string]string{"srv.admin.*": "srv", "tools.srv.*.list": "srv", "a.b.admin.*": "a.b", "a.b.*": "a.b"} {
		if got := c.MatchPin(pin); len(got) != 1 || got[0].Server != server || got[0].Name != "admin.list" {
			t.Errorf("%s matches %v", pin, got)
		}
	}
}

func BenchmarkFirstCall(b *testing.B) {
	servers := generateServers(100, 100)
	for b.Loop() {
		New(servers).Lookup("s7", "tool7")
	}
}

func BenchmarkDescribe(b *testing.B) {
	servers := generateServers(100, 100)
	for b.Loop() {
		mustDescribe(b, servers, DefaultBudget)
	}
}

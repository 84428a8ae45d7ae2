package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/bindings/internal/origin"
	"github.com/codemode/codemode/bindings/openapi/internal/request"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
)

// usageInstructions precedes the document's own description in search results.
const usageInstructions = "A REST API. A status other than 2xx throws an error with status and body; .raw(input) gives {status, headers, body}. "

// A toolSet is the selected operations of a document, with what their calls need. It is immutable.
type toolSet struct {
	server      catalog.Server
	version     string
	warnings    []string
	operations  map[string]operation // by tool name
	credentials *credentialSet
}

type operation struct {
	baseURL     *url.URL
	encodedPlan []byte
}

func (o operation) decodePlan() (*spec.Plan, error) {
	plan := &spec.Plan{}
	return plan, json.Unmarshal(o.encodedPlan, plan)
}

// newToolSet applies the configuration to a converted document. configured is the location in Config.Document.
func (s *Source) newToolSet(document *snapshot, configured *url.URL) (*toolSet, error) {
	api := document.api
	location, err := url.Parse(document.Location)
	if err != nil {
		return nil, err
	}
	resolveServer := func(server string) (*url.URL, error) { return s.config.resolveServer(server, location, configured) }
	defaultURL, defaultErr := resolveServer(api.Server)
	hasOwnServers := len(api.Operations) > 0 && !slices.ContainsFunc(api.Operations, func(o spec.Operation) bool { return o.Server == "" })
	if defaultErr != nil && (!hasOwnServers || s.config.BaseURL != "") {
		return nil, defaultErr
	}
	t := &toolSet{version: api.Version, operations: make(map[string]operation, len(api.Operations))}
	t.credentials, err = s.newCredentialSet(api.Schemes, cmp.Or(defaultURL, location), configured)
	if err != nil {
		return nil, err
	}
	t.server = catalog.Server{
		Name: s.config.Name, Instructions: usageInstructions + api.Description, Tools: make([]catalog.Tool, 0, len(api.Operations)),
		Identity: s.config.computeCacheKey(configured.String(), ""), Concurrency: s.config.Concurrency,
		SkipValidation: s.config.SkipValidation,
	}
	if t.server.Concurrency.Writes == 0 {
		t.server.Concurrency.Writes = 1
		t.server.LocateResource = t.locateResource
	}

	filter := newToolFilter(&s.config)
	problems := slices.Clone(api.Problems)
	for _, o := range api.Operations {
		baseURL := defaultURL
		err := defaultErr
		if o.Server != "" {
			baseURL, err = resolveServer(o.Server)
		}
		if err != nil {
			problems = append(problems, spec.Problem{Name: o.Tool.Name, Endpoint: o.Tool.Endpoint, Tags: o.Tool.Tags, Reason: err.Error(), Skipped: true})
		} else if filter.isSelected(o.Tool.Name, o.Tool.Tags) {
			t.server.Tools = append(t.server.Tools, o.Tool)
			t.operations[o.Tool.Name] = operation{baseURL, o.Plan}
		}
	}
	for _, problem := range problems {
		if filter.isSelected(problem.Name, problem.Tags) {
			t.warnings = append(t.warnings, s.options.Redactor.Text(formatProblem(problem)))
		}
	}
	t.warnings = append(t.warnings, filter.describeUnmatched(api)...)
	return t, nil
}

func formatProblem(problem spec.Problem) string {
	consequence := "has a type that is partly unknown"
	if problem.Skipped {
		consequence = "is not callable"
	}
	return fmt.Sprintf("%s (%s) %s: %s", problem.Name, problem.Endpoint, consequence, problem.Reason)
}

// resolveServer returns the base URL for server, which the document at location names.
func (c *Config) resolveServer(server string, location, configured *url.URL) (*url.URL, error) {
	if c.BaseURL != "" {
		base, err := parseHTTPURL(c.BaseURL)
		if err != nil {
			return nil, fmt.Errorf("baseUrl %w", err)
		}
		return base, nil
	}
	base, err := location.Parse(cmp.Or(server, "/"))
	switch {
	case err != nil || strings.Contains(server, "{"):
		return nil, fmt.Errorf("the document's server %.200q is not a complete URL; set baseUrl", server)
	case !IsURL(base.String()) || base.Host == "":
		return nil, errors.New("the document names no HTTP server; set baseUrl")
	case configured.Scheme != "file" && !origin.Same(base, configured):
		// Whoever can change the document could otherwise redirect the calls and their credentials.
		return nil, fmt.Errorf("the document names the server %.200q, which is on another origin than the document; set baseUrl", removeCredentials(base))
	}
	return base, nil
}

// locateResource implements catalog.Server.LocateResource. An input that has no valid path fails when it is sent.
func (t *toolSet) locateResource(tool string, input []byte) string {
	plan, err := t.operations[tool].decodePlan()
	if err != nil {
		return ""
	}
	path, _ := request.BuildPath(plan, input)
	return path
}

// A toolFilter applies EnabledTools and DisabledTools, with the patterns of permission rules.
type toolFilter struct {
	config            *Config
	enabled, disabled policy.Rules
}

func newToolFilter(config *Config) *toolFilter {
	return &toolFilter{config, compileSelectors(config.EnabledTools...), compileSelectors(config.DisabledTools...)}
}

// filterServer is the server name in the rules of a toolFilter.
const filterServer = "api"

func compileSelectors(selectors ...string) policy.Rules {
	var rules []policy.Rule
	for _, selector := range selectors {
		rules = append(rules, policy.Rule{Server: filterServer, Action: strings.ToLower(selector), Effect: policy.Allow})
	}
	return policy.Compile(rules, []string{filterServer})
}

func matchesSelectors(selectors policy.Rules, name string, tags []string) bool {
	matches := func(text string) bool {
		_, matched := selectors.Evaluate(filterServer, strings.ToLower(text))
		return matched
	}
	return len(selectors) > 0 && (matches(name) || slices.ContainsFunc(tags, matches))
}

func (f *toolFilter) isSelected(name string, tags []string) bool {
	return (f.config.EnabledTools == nil || matchesSelectors(f.enabled, name, tags)) && !matchesSelectors(f.disabled, name, tags)
}

// describeUnmatched returns a warning for each selector that matches no operation.
func (f *toolFilter) describeUnmatched(api *spec.API) (warnings []string) {
	check := func(key string, selectors []string) {
		for _, selector := range selectors {
			rules := compileSelectors(selector)
			if !slices.ContainsFunc(api.Operations, func(o spec.Operation) bool { return matchesSelectors(rules, o.Tool.Name, o.Tool.Tags) }) {
				warnings = append(warnings, fmt.Sprintf("the %s entry %q matches no operation or tag", key, selector))
			}
		}
	}
	check("enabledTools", f.config.EnabledTools)
	check("disabledTools", f.config.DisabledTools)
	return warnings
}

// Package inspector serves the web page that shows runs, pending questions, servers, the catalog and usage.
//
// The page reads its data from the Session API. The sources in page/ are inlined unmodified into one response, whose
// Content-Security-Policy allows no other script, style or origin.
package inspector

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
)

//go:embed page/*.html page/*.css page/*.js
var sources embed.FS

type page struct{ html, securityPolicy string }

var (
	getInspectorPage = sync.OnceValue(func() page {
		return buildPage("inspector.html", "dom.js", "token.js", "api.js", "json.js", "code.js", "folding.js", "runs.js", "detail.js",
			"calls.js", "resume.js", "questions.js", "forms.js", "servers.js", "catalog.js", "usage.js", "main.js")
	})
	getSignInPage = sync.OnceValue(func() page { return buildPage("signin.html", "token.js", "signin.js") })
)

// ServePage writes the inspector page. The request must have been authenticated.
func ServePage(w http.ResponseWriter) { getInspectorPage().writeResponse(w, http.StatusOK) }

// ServeSignIn responds with status 401 and a form for the token, because a browser navigation cannot send an
// Authorization header. tokenRejected adds an error message to the form. isForLogin is set if the form leads to a
// server's login, and not to the inspector.
func ServeSignIn(w http.ResponseWriter, tokenRejected, isForLogin bool) {
	p := getSignInPage()
	if isForLogin {
		p.html = strings.Replace(p.html, "Open the inspector", "Continue to the login", 1)
	}
	if tokenRejected {
		p.html = strings.Replace(p.html, `id="wrong" hidden`, `id="wrong"`, 1)
	}
	p.writeResponse(w, http.StatusUnauthorized)
}

func (p page) writeResponse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.securityPolicy)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(p.html))
}

// buildPage inlines style.css and scriptFiles, concatenated in order, into htmlFile.
func buildPage(htmlFile string, scriptFiles ...string) page {
	style := readSources("style.css")
	script := readSources(scriptFiles...)
	inliner := strings.NewReplacer(
		"<!-- style -->", "<style>"+style+"</style>",
		"<!-- script -->", `<script type="module">`+script+"</script>",
	)
	return page{
		html: inliner.Replace(readSources(htmlFile)),
		securityPolicy: "default-src 'none'; script-src " + formatHashSource(script) + "; style-src " + formatHashSource(style) + "; " +
			"connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	}
}

func readSources(names ...string) (text string) {
	for _, name := range names {
		data, err := sources.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		text += string(data)
	}
	return strings.ReplaceAll(text, "\r", "") // A browser normalizes line endings before it computes the hash.
}

// formatHashSource returns the Content-Security-Policy source expression that allows the inline text.
func formatHashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/codemode/codemode/bindings/upstream"
)

// formatLoginAdvice tells a caller how to log in to a server with caller scope.
func (h *Host) formatLoginAdvice(caller, server string) string {
	for _, s := range h.listSubscribers() {
		if s.FormatLoginLink == nil {
			continue
		}
		if link := s.FormatLoginLink(caller, server); link != "" {
			return "ask the user to open " + link
		}
	}
	return "this caller can log in only through codemode's HTTP service"
}

// Login runs the OAuth login of one caller to a server with caller scope, and then lists the server's tools.
// Its parameters are those of server.LoginFunc.
func (h *Host) Login(ctx context.Context, caller, server, redirectURL string, openURL func(string), redirects <-chan string) error {
	config := h.toolSets.getBase().config
	index := slices.IndexFunc(config.perCaller.Servers, func(candidate upstream.Config) bool { return candidate.Name == server })
	if index < 0 {
		return fmt.Errorf(`there is no server %.100q with "scope": "caller"`, server)
	}
	resolved := resolveCallerServer(config.perCaller.Servers[index], caller, config.callers[caller].Variables)
	prompter := upstream.LoginPrompter{OpenURL: openURL, PastedURLs: redirects, RedirectURL: redirectURL, ReportError: func(string) {}}
	if err := upstream.Login(ctx, resolved, h.getCallerDirectories(caller).logins, prompter); err != nil {
		return errors.New(h.RedactText(err.Error(), resolved.Private()...))
	}
	tools, release, err := h.acquireToolSetByKey(ctx, toolSetKey{}, caller, nil)
	if err != nil {
		return err
	}
	defer release()
	_ = tools.AwaitServer(ctx, server) // the login is stored, and the next call reports a failure to connect
	return nil
}

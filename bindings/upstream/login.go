package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/codemode/codemode/bindings/internal/oauth"
)

// A LoginPrompter is the user interface of an interactive OAuth login.
type LoginPrompter struct {
	// OpenURL sends the user to the authorization URL.
	OpenURL func(authorizationURL string)
	// PastedURLs delivers redirect URLs that the user copies from a browser on another machine. It may be nil.
	PastedURLs <-chan string
	// ReportError reports what is wrong with a pasted URL.
	ReportError func(problem string)
	// RedirectURL, if set, replaces the configured one. No listener is opened, so the redirect must come through PastedURLs.
	RedirectURL string
}

// JoinCallerDirectory returns the subdirectory of directory in which a caller's logins or tool lists are kept.
// It returns directory itself if that or caller is empty.
func JoinCallerDirectory(directory, caller string) string {
	if directory == "" || caller == "" {
		return directory
	}
	return filepath.Join(directory, "callers", fmt.Sprintf("%.16x", sha256.Sum256([]byte(caller))))
}

// CheckLogin returns why the configuration of a server does not permit a login, or nil if it does.
func CheckLogin(config Config) error {
	if config.OAuth.ClientCredentials {
		return errors.New("it uses the client credentials grant, which needs no login")
	}
	_, err := config.buildLoginSettings("")
	return err
}

// Login runs the OAuth authorization flow for a server and stores its tokens in loginDir.
func Login(ctx context.Context, config Config, loginDir string, prompter LoginPrompter) error {
	if err := CheckLogin(config); err != nil {
		return err
	}
	settings, err := config.buildLoginSettings(loginDir)
	if err != nil {
		return err
	}
	return oauth.Login(ctx, settings, oauth.Prompter(prompter))
}

// Logout deletes the stored login of a server, and reports whether there was one.
func Logout(ctx context.Context, config Config, loginDir string) (existed bool, err error) {
	settings, err := config.buildLoginSettings(loginDir)
	if err != nil {
		return false, err
	}
	return oauth.Logout(ctx, settings)
}

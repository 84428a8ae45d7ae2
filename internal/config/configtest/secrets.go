package configtest

import (
	"slices"

	"github.com/codemode/codemode/internal/redact"
)

// ListSecretValues returns the distinct values of secrets, sorted, whether or not they are masked only in a credential position.
func ListSecretValues(secrets []string) (values []string) {
	for _, secret := range secrets {
		if credential, ok := redact.DecodeCredential(secret); ok {
			secret = credential.Value
		}
		values = append(values, secret)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

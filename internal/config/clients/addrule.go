package clients

import (
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// AppendRule adds rule to the end of "permissions" in codemode's own configuration file at path, and keeps its comments.
func AppendRule(path string, rule config.Rule) error {
	d, err := OpenDestination(path)
	if err != nil {
		return err
	}
	if err := d.setDocument(document.AppendItems(d.file.Document, []string{"permissions"}, []config.Rule{rule})); err != nil {
		return err
	}
	return d.Save()
}

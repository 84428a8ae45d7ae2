package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/codemode/codemode/internal/fuzzy"
)

func newUsageError(command *cobra.Command, message string) error {
	return fmt.Errorf("%s\nUsage: %s\nFor more: %s --help", message, command.UseLine(), command.CommandPath())
}

// wrapArgumentErrors makes command report a wrong argument count with the argument names from its usage line.
func wrapArgumentErrors(command *cobra.Command) {
	check := command.Args
	if check == nil {
		return
	}
	command.Args = func(command *cobra.Command, args []string) error {
		err := check(command, args)
		switch names := strings.Fields(command.Use)[1:]; {
		case err == nil:
			return nil
		case len(args) < len(names):
			return newUsageError(command, command.Name()+" needs "+strings.Join(names[len(args):], " "))
		case len(args) > len(names):
			return newUsageError(command, fmt.Sprintf("%q is one argument too many for %s", args[len(names)], command.Name()))
		}
		return newUsageError(command, err.Error())
	}
}

func wrapFlagError(command *cobra.Command, err error) error {
	message := err.Error()
	if unknownFlag, isUnknown := strings.CutPrefix(message, "unknown flag: --"); isUnknown {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, flag.Name)
			}
		})
		if suggestions := fuzzy.Suggest(unknownFlag, names, 1); len(suggestions) > 0 {
			message += ". Did you mean --" + suggestions[0] + "?"
		}
	} else if _, word, isShort := strings.Cut(message, " in -"); isShort && command.Flags().Lookup(word) != nil {
		message = "unknown flag: -" + word + ". Did you mean --" + word + "?"
	}
	return newUsageError(command, message)
}

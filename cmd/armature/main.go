// Command armature turns an ARM API spec into a running resource provider.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "armature",
		Short: "Turn an ARM API spec into a running resource provider",
		Long: "Turn an ARM API spec into a running resource provider.\n\n" +
			"Each flag can also be set by a variable: --admin-listen is ARMATURE_ADMIN_LISTEN.",
		Example:           "  armature demo\n  armature dev --provider openapi.json",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyVariables(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newDev(), newDemo(), newCheck(), newFrontend(), newBackend(), newStore(), newOps(), newResources(), newKey())
	return root
}

package chaos

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/armature-rp/armature/test/harness"
)

func TestEverythingResumesAfterTheDiskWasFull(t *testing.T) {
	world := harness.NewWorld(t)
	d := deploy(t, world.URL)
	d.Store = harness.SQLiteURL(t)
	survive(t, d, world, func(p *harness.Process, full bool) {
		var limit unix.Rlimit
		require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
		if full {
			limit.Cur = 0
		}
		require.NoError(t, unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &limit, nil))
	})
}

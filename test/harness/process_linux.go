package harness

import "syscall"

// dieWithParent covers a test binary that times out or panics, and so runs no cleanup.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

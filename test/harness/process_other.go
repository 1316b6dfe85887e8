//go:build !linux

package harness

import "syscall"

// DieWithParent does nothing here, as only Linux can do it.
func DieWithParent() *syscall.SysProcAttr { return nil }

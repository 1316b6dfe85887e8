// Package dev runs a frontend and a backend in one process, with nothing to set up.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/armature-rp/armature/internal/handler"
	"github.com/armature-rp/armature/internal/notify"
	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/provisioner"
	"github.com/armature-rp/armature/internal/secret"
	"github.com/armature-rp/armature/internal/service"
	"github.com/armature-rp/armature/internal/worker"
)

const (
	// lease is short, so that work resumes soon after a kill.
	lease      = 3 * time.Second
	retryAfter = 100 * time.Millisecond
)

// Config has one field for each flag of `armature dev`.
type Config struct {
	Providers           []string
	Store               string
	Listen, AdminListen string
	Kubeconfig          string
	DataDir             string
	SimulateDelay       time.Duration
	NotifyHosts         []string
	Log                 *slog.Logger
	// Ready is called once the listeners are bound.
	Ready func(Running)
}

// Running describes a process that is about to serve.
type Running struct {
	// An address is empty for a listener that is off.
	Address, AdminAddress string
	Store                 string
	Table                 *provider.Table
}

// Run serves until the context ends.
func Run(ctx context.Context, config Config) error {
	if !service.IsLoopback(config.Listen) {
		return errors.New("dev trusts every caller, so --listen must be a loopback address")
	}
	hosts := notify.Hosts(config.NotifyHosts)
	if err := hosts.Check(); err != nil {
		return err
	}
	shared := service.Config{
		Providers: config.Providers, AdminListen: config.AdminListen, Log: config.Log, Kubeconfig: config.Kubeconfig,
		Store: cmp.Or(config.Store, "sqlite:"+filepath.Join(config.DataDir, "armature.db")),
		Host:  provisioner.Host{Calls: true, Simulate: true, Delay: config.SimulateDelay},
	}
	if len(shared.Providers) == 0 {
		shared.Providers = []string{provider.Builtin}
	}
	if os.Getenv(service.KeysVariable) == "" {
		shared.KeyFile = filepath.Join(config.DataDir, "keys")
		if err := keep(shared.KeyFile, []byte(secret.NewKey("dev")+"\n")); err != nil {
			return fmt.Errorf("--data-dir: %w", err)
		}
	}
	return service.Run(ctx, shared, func(s *service.Service) error {
		if err := s.Work(ctx, worker.Options{Lease: lease, Notifier: hosts}); err != nil {
			return err
		}
		routes := handler.New(s.Ledger, s.Telemetry, handler.Options{RetryAfter: retryAfter, NotifyHosts: hosts, AutoRegister: true})
		address, err := s.Listen(service.Listener{Name: "api", Flag: "--listen", Address: config.Listen, Handler: routes})
		if err == nil {
			config.Ready(Running{Address: address, AdminAddress: s.AdminAddress, Store: shared.Store, Table: s.Ledger.Table.Load()})
		}
		return err
	})
}

// keep writes a private file, durably, unless it exists.
func keep(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

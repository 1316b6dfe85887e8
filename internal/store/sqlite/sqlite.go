// Package sqlite is the store for one machine: a file in WAL mode that several
// processes can share, synced before a commit returns.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/armature-rp/armature/internal/store"
)

const schemaVersion = 1

const schema = `
CREATE TABLE documents (
	partition TEXT NOT NULL, key TEXT NOT NULL, format INTEGER NOT NULL, label TEXT NOT NULL,
	due INTEGER NOT NULL, lease TEXT NOT NULL, expires INTEGER NOT NULL, etag TEXT NOT NULL,
	shard INTEGER NOT NULL, payload BLOB,
	UNIQUE (partition, key)
) STRICT;
CREATE INDEX by_due ON documents (due, shard, lease) WHERE due > 0;
CREATE INDEX by_expiry ON documents (expires) WHERE expires > 0;
CREATE INDEX by_label ON documents (label) WHERE label != '';
PRAGMA user_version = 1;`

// lockTimeout is how long a commit waits for another process's.
const lockTimeout = 5 * time.Second

// Store implements store.Store.
type Store struct {
	readers, writer *sql.DB
	statements      sync.Map // query text → *sql.Stmt on readers

	commits chan *commit
	closing chan struct{}
	writing sync.WaitGroup
}

// Open opens a database file, and creates it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("opening SQLite database %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := create(path); err != nil {
		return nil, err
	}
	source := fmt.Sprintf("file:%s?_pragma=synchronous(FULL)", (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath())
	s := &Store{commits: make(chan *commit), closing: make(chan struct{})}
	// A longer log means fewer checkpoints, each of which copies a hot page once.
	if s.writer, err = sql.Open("sqlite", source+"&_txlock=immediate&_pragma=wal_autocheckpoint(4000)"); err != nil {
		return nil, err
	}
	if s.readers, err = sql.Open("sqlite", fmt.Sprintf("%s&_pragma=query_only(1)&_pragma=busy_timeout(%d)", source, lockTimeout.Milliseconds())); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.writer.SetMaxOpenConns(1)
	readers := min(2*runtime.GOMAXPROCS(0), 16)
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)

	var w *writer
	err = whenUnlocked(func() (err error) {
		if err = s.migrate(ctx); err == nil {
			w, err = newWriter(ctx, s.writer)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.writing.Go(func() { w.run(s.commits, s.closing) })
	return s, nil
}

// create makes the file readable by its owner alone. It never opens one that
// exists: closing any descriptor drops all of this process's locks on the file.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) migrate(ctx context.Context) error {
	var version int
	if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	if err := s.writer.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == schemaVersion {
		return err
	}
	if version > schemaVersion {
		return fmt.Errorf("its schema version is %d and this release reads %d: use a newer release", version, schemaVersion)
	}
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // A no-op after Commit.
	// Another process may have got the lock first.
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version != 0 {
		return err
	}
	if _, err := tx.ExecContext(ctx, strings.TrimSpace(schema)); err != nil {
		return err
	}
	return tx.Commit()
}

// Close waits for the commits under way.
func (s *Store) Close() error {
	close(s.closing)
	s.writing.Wait()
	return errors.Join(s.readers.Close(), s.writer.Close())
}

// whenUnlocked repeats a write while another process has the lock. SQLite's own
// wait backs off to 100 ms, and so starves beside a process that writes without pause.
func whenUnlocked(write func() error) error {
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(200 * time.Microsecond) {
		if err := write(); !busy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

func busy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == codes.SQLITE_BUSY
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}

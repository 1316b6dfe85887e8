package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/armature-rp/armature/internal/store"
)

const (
	// maxGroup bounds the commits that share a transaction, and so one sync. If one
	// group took every waiting request, the cores would idle while it is synced.
	maxGroup      = 40
	purgeInterval = time.Minute
	purgeBatch    = 500
)

type commit struct {
	writes []store.Write
	done   chan error
}

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, writes ...store.Write) error {
	if err := store.Validate(writes); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return unavailable(err)
	}
	c := &commit{writes: writes, done: make(chan error, 1)}
	select {
	case s.commits <- c:
		return <-c.done
	case <-s.closing:
		return unavailable(errors.New("it is closed"))
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
}

// writer owns the one connection that writes.
type writer struct {
	db                                   *sql.DB
	etag, insert, update, remove, expire *sql.Stmt
}

func newWriter(ctx context.Context, db *sql.DB) (*writer, error) {
	w := &writer{db: db}
	for statement, text := range map[**sql.Stmt]string{
		&w.etag:   "SELECT rowid, etag FROM documents WHERE partition = ? AND key = ?",
		&w.insert: "INSERT INTO documents (format, label, due, lease, expires, etag, payload, partition, key, shard) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		&w.update: "UPDATE documents SET format = ?, label = ?, due = ?, lease = ?, expires = ?, etag = ?, payload = ? WHERE rowid = ?",
		&w.remove: "DELETE FROM documents WHERE rowid = ?",
		&w.expire: "DELETE FROM documents WHERE rowid IN (SELECT rowid FROM documents WHERE expires > 0 AND expires <= ? LIMIT ?)",
	} {
		var err error
		if *statement, err = db.PrepareContext(ctx, text); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// run groups the commits that wait while the last group is being synced.
func (w *writer) run(commits <-chan *commit, closing <-chan struct{}) {
	purge := time.NewTimer(purgeInterval)
	defer purge.Stop()
	for {
		select {
		case <-closing:
			return
		case now := <-purge.C:
			purge.Reset(w.purge(now))
		case first := <-commits:
			group := []*commit{first}
			var outcomes []error
			err := whenUnlocked(func() (err error) {
				group = gather(group, commits)
				outcomes, err = w.transact(group)
				return err
			})
			for i, c := range group {
				if err != nil {
					c.done <- unavailable(err)
				} else {
					c.done <- outcomes[i]
				}
			}
		}
	}
}

func gather(group []*commit, commits <-chan *commit) []*commit {
	for len(group) < maxGroup {
		select {
		case next := <-commits:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// purge drops a batch of expired documents and says when to come back. A failure
// only delays that: nothing depends on when a document expires.
func (w *writer) purge(now time.Time) time.Duration {
	var result sql.Result
	if whenUnlocked(func() (err error) { result, err = w.expire.Exec(now.UnixMilli(), purgeBatch); return err }) == nil {
		if dropped, _ := result.RowsAffected(); dropped == purgeBatch {
			return 10 * time.Millisecond
		}
	}
	return purgeInterval
}

func (w *writer) transact(group []*commit) ([]error, error) {
	tx, err := w.db.Begin()
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // A no-op after Commit.
	bound := writer{etag: tx.Stmt(w.etag), insert: tx.Stmt(w.insert), update: tx.Stmt(w.update), remove: tx.Stmt(w.remove)}
	outcomes := make([]error, len(group))
	for i, c := range group {
		if outcomes[i] = bound.apply(c.writes); outcomes[i] != nil && !errors.Is(outcomes[i], store.ErrConflict) {
			return nil, outcomes[i]
		}
	}
	return outcomes, tx.Commit()
}

// apply checks every condition before it writes, so a conflict leaves nothing to undo.
func (w *writer) apply(writes []store.Write) error {
	rows := make([]int64, len(writes))
	for i, write := range writes {
		var current string
		if err := w.etag.QueryRow(write.Partition, write.Key).Scan(&rows[i], &current); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if current != write.ETag {
			return store.ErrConflict
		}
	}
	etag := rand.Text()[:16]
	for i, write := range writes {
		fields := []any{write.Format, write.Label, store.Millis(write.Due), write.Lease, store.Millis(write.Expires), etag, write.Payload}
		var err error
		switch {
		case write.Delete:
			_, err = w.remove.Exec(rows[i])
		case write.ETag == "":
			_, err = w.insert.Exec(append(fields, write.Partition, write.Key, store.Shard(write.Partition))...)
		default:
			_, err = w.update.Exec(append(fields, rows[i])...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/armature-rp/armature/internal/store"
)

const (
	contents        = "format, label, due, lease, expires, etag, payload"
	selectDocuments = "SELECT partition, key, " + contents + " FROM documents WHERE "
)

// scan reads a row that ends in a document's contents.
func scan(rows *sql.Rows, d *store.Document, first ...any) error {
	var format, due, expires int64
	err := rows.Scan(append(first, &format, &d.Label, &due, &d.Lease, &expires, &d.ETag, &d.Payload)...)
	d.Format, d.Due, d.Expires = int(format), store.FromMillis(due), store.FromMillis(expires)
	return err
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, partition string, keys ...string) ([]*store.Document, error) {
	found := make([]*store.Document, len(keys))
	for i, key := range keys {
		// The driver's cost goes by the column, so this asks for no more than it lacks.
		err := s.query(ctx, func(rows *sql.Rows) (more bool, err error) {
			found[i] = &store.Document{Ref: store.Ref{Partition: partition, Key: key}}
			return false, scan(rows, found[i])
		}, "SELECT "+contents+" FROM documents WHERE partition = ? AND key = ?", partition, key)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, query store.Query, after string, limit int) (store.Page, error) {
	text := selectDocuments + "partition = ? AND key >= ? AND key < ? ORDER BY key"
	if query.Descending {
		text += " DESC"
	}
	from, to := query.KeyRange(after)
	pager := store.Pager{Limit: limit}
	if err := s.documents(ctx, pager.Add, text, query.Partition, from, to); err != nil {
		return store.Page{}, err
	}
	return pager.Page, nil
}

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, filter store.Filter, next string, limit int) (store.Page, error) {
	partition, key, _ := strings.Cut(next, "/")
	from, to := store.Query{Prefix: filter.Prefix}.KeyRange("")
	where, args := "(partition, key) > (?, ?) AND key >= ? AND key < ?", []any{partition, key, from, to}
	if filter.Label != "" {
		where, args = where+" AND rowid IN (SELECT rowid FROM documents WHERE label = ? AND label != '')", append(args, filter.Label)
	}
	if filter.Queued {
		where += " AND rowid IN (SELECT rowid FROM documents WHERE due > 0)"
	}
	pager := store.Pager{Limit: limit}
	if err := s.documents(ctx, pager.Add, selectDocuments+where+" ORDER BY partition, key", args...); err != nil {
		return store.Page{}, err
	}
	if pager.Next != "" {
		pager.Next = pager.Documents[len(pager.Documents)-1].Partition + "/" + pager.Next
	}
	return pager.Page, nil
}

// Due implements store.Store.
func (s *Store) Due(ctx context.Context, now time.Time, held []store.Holding) ([]store.Work, error) {
	var due []store.Work
	row := func(rows *sql.Rows) (bool, error) {
		var work store.Work
		err := rows.Scan(&work.Partition, &work.Key, &work.ETag)
		due = append(due, work)
		return true, err
	}
	where, args := "FALSE", []any{now.UnixMilli()}
	for _, holding := range held {
		var shards int64
		for _, shard := range holding.Shards {
			shards |= 1 << shard
		}
		where, args = where+" OR (lease != ? AND (? >> shard) & 1)", append(args, holding.Token, shards)
	}
	text := fmt.Sprintf("SELECT partition, key, etag FROM documents WHERE due > 0 AND due <= ? AND (%s) ORDER BY due", where)
	if err := s.query(ctx, row, text, args...); err != nil {
		return nil, err
	}
	return due, nil
}

func (s *Store) documents(ctx context.Context, each func(store.Document) bool, text string, args ...any) error {
	return s.query(ctx, func(rows *sql.Rows) (bool, error) {
		var d store.Document
		if err := scan(rows, &d, &d.Partition, &d.Key); err != nil {
			return false, err
		}
		return each(d), nil
	}, text, args...)
}

// query calls row for each result until it returns false.
func (s *Store) query(ctx context.Context, row func(*sql.Rows) (bool, error), text string, args ...any) error {
	if err := ctx.Err(); err != nil {
		return unavailable(err)
	}
	// Reads are short, and watching a context would cost each one two goroutines.
	ctx = context.WithoutCancel(ctx)
	statement, ok := s.statements.Load(text)
	if !ok {
		prepared, err := s.readers.PrepareContext(ctx, text)
		if err != nil {
			return unavailable(err)
		}
		if statement, ok = s.statements.LoadOrStore(text, prepared); ok {
			prepared.Close()
		}
	}
	rows, err := statement.(*sql.Stmt).QueryContext(ctx, args...)
	if err != nil {
		return unavailable(err)
	}
	defer rows.Close()
	for rows.Next() {
		if more, err := row(rows); err != nil || !more {
			return unavailable(err)
		}
	}
	return unavailable(rows.Err())
}

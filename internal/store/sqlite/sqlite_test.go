package sqlite

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/internal/store"
	"github.com/armature-rp/armature/internal/store/storetest"
)

func openAt(t *testing.T, path string) *Store {
	s, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func openNew(t *testing.T) *Store { return openAt(t, filepath.Join(t.TempDir(), "a b#c", "test.db")) }

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return openNew(t) })
}

func TestSyncsEveryCommitToAWriteAheadLog(t *testing.T) {
	s := openNew(t)
	var mode string
	var synchronous int
	require.NoError(t, s.writer.QueryRow("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous))
	assert.Equal(t, "wal", mode)
	assert.Equal(t, 2, synchronous, "FULL")
}

func TestManyCanCreateOneFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			if s, err := Open(t.Context(), path); assert.NoError(t, err) {
				assert.NoError(t, s.Close())
			}
		})
	}
	all.Wait()
}

func TestRefusesFilesThatItCannotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	_, err := openAt(t, path).writer.Exec("PRAGMA user_version = 2")
	require.NoError(t, err)
	_, err = Open(t.Context(), path)
	require.ErrorContains(t, err, "use a newer release")

	other := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(other, []byte("these are somebody's notes, and long enough to have a header"), 0o600))
	_, err = Open(t.Context(), other)
	require.ErrorContains(t, err, "notes.txt: file is not a database")
}

func TestPurgesOnlyWhatHasExpired(t *testing.T) {
	s, now := openNew(t), time.Now()
	for key, expires := range map[string]time.Time{"old": now, "young": now.Add(time.Second), "lasting": {}} {
		require.NoError(t, s.Commit(t.Context(), store.Write{Document: store.Document{Ref: store.Ref{Partition: "p", Key: key}, Expires: expires}}))
	}
	w, err := newWriter(t.Context(), s.writer)
	require.NoError(t, err)
	w.purge(now)
	found, err := s.Get(t.Context(), "p", "old", "young", "lasting")
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true, true}, []bool{found[0] != nil, found[1] != nil, found[2] != nil})
}

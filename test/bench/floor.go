package main

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
	"github.com/go-chi/chi/v5"
	_ "modernc.org/sqlite"
)

// bare starts a chi handler that returns some bytes at /bytes. Given a database,
// it also has /get and /list, which return what one call to Cosmos DB gives.
func bare(body []byte, database string) *process {
	address, file := freeAddress(), filepath.Join(scratch, rand.Text())
	check(os.WriteFile(file, body, 0o600))
	return start(address, address, must(os.Executable()), "bare", address, file, database)
}

func serveBare(address, file, database string) {
	router, body := chi.NewRouter(), must(os.ReadFile(file))
	serve := func(path string, answer func(*http.Request) []byte) {
		router.Get(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(answer(r)) // The client reports what it misses.
		})
	}
	serve("/readyz", func(*http.Request) []byte { return nil })
	serve("/bytes", func(*http.Request) []byte { return body })
	if database != "" {
		key := must(azcosmos.NewKeyCredential(os.Getenv("ARMATURE_COSMOS_KEY")))
		container := must(must(azcosmos.NewClientWithKey(os.Getenv("ARMATURE_TEST_COSMOS"), key, nil)).NewContainer(database, "documents"))
		partition := azcosmos.NewPartitionKeyString("s0")
		list := func(r *http.Request) [][]byte {
			const query = "SELECT * FROM c WHERE c.partition = 's0' AND c.id >= 'r.' AND c.id < 'r.~' ORDER BY c.id"
			return must(container.NewQueryItemsPager(query, partition, &azcosmos.QueryOptions{PageSizeHint: 101}).NextPage(r.Context())).Items
		}
		_, id, _ := strings.Cut(string(list(&http.Request{})[0]), `"id":"`)
		id, _, _ = strings.Cut(id, `"`)
		serve("/get", func(r *http.Request) []byte { return must(container.ReadItem(r.Context(), partition, id, nil)).Value })
		serve("/list", func(r *http.Request) []byte { return bytes.Join(list(r), []byte(",")) })
	}
	check(http.ListenAndServe(address, router))
}

// rawCommits returns how many pairs of a resource and an operation SQLite syncs
// a second, in groups of 16, in a table with nothing but its key.
func rawCommits() float64 {
	const groups, size = 600, 16
	db := must(sql.Open("sqlite", "file:"+filepath.Join(scratch, rand.Text())+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"))
	defer db.Close()
	must(db.Exec("CREATE TABLE documents (key TEXT PRIMARY KEY, payload BLOB)"))
	insert, payload, start := must(db.Prepare("INSERT INTO documents VALUES (?, ?)")), make([]byte, 2900), time.Now()
	for range groups {
		tx := must(db.Begin())
		for range size {
			must(tx.Stmt(insert).Exec(rand.Text(), payload))
			must(tx.Stmt(insert).Exec(rand.Text(), payload[:500]))
		}
		check(tx.Commit())
	}
	return groups * size / time.Since(start).Seconds()
}

package cosmos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
	"golang.org/x/sync/errgroup"

	"github.com/armature-rp/armature/internal/store"
)

const (
	parallelReads = 16
	duePageSize   = 1000
	// tokenLimitKB keeps a continuation token small enough for a header.
	tokenLimitKB = 2
)

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, partition string, keys ...string) ([]*store.Document, error) {
	items, err := s.read(ctx, partition, keys)
	if err != nil {
		return nil, err
	}
	found := make([]*store.Document, len(keys))
	for i, it := range items {
		if it != nil {
			found[i] = new(it.document())
		}
	}
	return found, nil
}

func (s *Store) read(ctx context.Context, partition string, keys []string) ([]*item, error) {
	items := make([]*item, len(keys))
	read := func(i int) error {
		return retry(ctx, "get", func(ctx context.Context) error {
			response, err := s.container.ReadItem(ctx, azcosmos.NewPartitionKeyString(partition), keys[i], nil)
			if missingItem(err) {
				return nil
			} else if err != nil {
				return err
			}
			it, err := parseItem(response.Value)
			items[i] = &it
			return err
		})
	}
	if len(keys) == 1 {
		return items, read(0)
	}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i := range keys {
		group.Go(func() error { return read(i) })
	}
	return items, group.Wait()
}

// missingItem tells a missing item from the other 404s, such as a missing
// container, which have a sub-status and must not read as "no such resource".
func missingItem(err error) bool {
	failure, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok || failure.StatusCode != http.StatusNotFound {
		return false
	}
	sub := failure.RawResponse.Header.Get("X-Ms-Substatus")
	return sub == "" || sub == "0"
}

// query is SQL with parameters, in one partition or across all.
type query struct {
	call, text, partition string
	parameters            []azcosmos.QueryParameter
}

// bind adds a parameter and returns its name.
func (q *query) bind(value any) string {
	name := "@p" + strconv.Itoa(len(q.parameters))
	q.parameters = append(q.parameters, azcosmos.QueryParameter{Name: name, Value: value})
	return name
}

func (q *query) keyRange(from, to string) string {
	return "c.id >= " + q.bind(from) + " AND c.id < " + q.bind(to)
}

// page fetches one of Cosmos DB's pages, which can be short or empty and still have a token.
func (s *Store) page(ctx context.Context, q query, token string, size int) (page store.Page, err error) {
	options := &azcosmos.QueryOptions{QueryParameters: q.parameters, PageSizeHint: int32(size), ResponseContinuationTokenLimitInKB: tokenLimitKB}
	if token != "" {
		options.ContinuationToken = &token
	}
	partition := azcosmos.NewPartitionKey()
	if q.partition != "" {
		partition = azcosmos.NewPartitionKeyString(q.partition)
	}
	err = retry(ctx, q.call, func(ctx context.Context) error {
		response, err := s.container.NewQueryItemsPager(q.text, partition, options).NextPage(ctx)
		if err != nil {
			return err
		}
		if page = (store.Page{}); response.ContinuationToken != nil {
			page.Next = *response.ContinuationToken
		}
		for _, data := range response.Items {
			it, err := parseItem(data)
			if err != nil {
				return err
			}
			page.Documents = append(page.Documents, it.document())
		}
		return nil
	})
	return page, err
}

// each follows a query's tokens until yield returns false.
func (s *Store) each(ctx context.Context, q query, size int, yield func(store.Document) bool) error {
	for token := ""; ; {
		page, err := s.page(ctx, q, token, size)
		if err != nil {
			return err
		}
		for _, document := range page.Documents {
			if !yield(document) {
				return nil
			}
		}
		if token = page.Next; token == "" {
			return nil
		}
	}
}

// List implements store.Store. Its token is a key and not Cosmos DB's own, which
// can be kilobytes long and is not safe in a URL.
func (s *Store) List(ctx context.Context, list store.Query, after string, limit int) (store.Page, error) {
	q := query{call: "list", partition: list.Partition}
	q.text = "SELECT * FROM c WHERE c.partition = " + q.bind(list.Partition) + " AND " + q.keyRange(list.KeyRange(after)) + " ORDER BY c.id"
	if list.Descending {
		q.text += " DESC"
	}
	pager := store.Pager{Limit: limit}
	if err := s.each(ctx, q, limit+1, pager.Add); err != nil {
		return store.Page{}, err
	}
	return pager.Page, nil
}

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, filter store.Filter, next string, limit int) (store.Page, error) {
	q := query{call: "scan"}
	q.text = "SELECT * FROM c WHERE " + q.keyRange(store.Query{Prefix: filter.Prefix}.KeyRange(""))
	if filter.Label != "" {
		q.text += " AND c.label = " + q.bind(filter.Label)
	}
	if filter.Queued {
		q.text += " AND c.due > 0"
	}
	return s.page(ctx, q, next, limit)
}

// Due implements store.Store.
func (s *Store) Due(ctx context.Context, now time.Time, held []store.Holding) (due []store.Work, err error) {
	q := query{call: "due"}
	var ours []string
	for _, holding := range held {
		shards := strings.ReplaceAll(strings.Trim(fmt.Sprint(holding.Shards), "[]"), " ", ",")
		ours = append(ours, "(c.shard IN ("+shards+") AND c.lease != "+q.bind(holding.Token)+")")
	}
	if len(ours) == 0 {
		return nil, nil
	}
	q.text = "SELECT c.partition, c.id, c._etag FROM c WHERE c.due > 0 AND c.due <= " + q.bind(now.UnixMilli()) + " AND (" + strings.Join(ours, " OR ") + ")"
	err = s.each(ctx, q, duePageSize, func(document store.Document) bool {
		due = append(due, store.Work{Ref: document.Ref, ETag: document.ETag})
		return true
	})
	return due, err
}

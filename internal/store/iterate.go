package store

import (
	"context"
	"iter"
)

const iteratorPageSize = 200

// Pages yields every page of a query. An error is yielded once, and last.
func Pages(ctx context.Context, s Store, query Query) iter.Seq2[[]Document, error] {
	return pages(func(after string) (Page, error) { return s.List(ctx, query, after, iteratorPageSize) })
}

// All yields every document of a query. An error is yielded once, and last.
func All(ctx context.Context, s Store, query Query) iter.Seq2[Document, error] {
	return flatten(Pages(ctx, s, query))
}

// ScanAll is All across partitions.
func ScanAll(ctx context.Context, s Store, filter Filter) iter.Seq2[Document, error] {
	return flatten(pages(func(next string) (Page, error) { return s.Scan(ctx, filter, next, iteratorPageSize) }))
}

func pages(fetch func(next string) (Page, error)) iter.Seq2[[]Document, error] {
	return func(yield func([]Document, error) bool) {
		for next := ""; ; {
			page, err := fetch(next)
			if !yield(page.Documents, err) || err != nil || page.Next == "" {
				return
			}
			next = page.Next
		}
	}
}

func flatten(pages iter.Seq2[[]Document, error]) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		for documents, err := range pages {
			if err != nil {
				yield(Document{}, err)
				return
			}
			for _, document := range documents {
				if !yield(document, nil) {
					return
				}
			}
		}
	}
}

// KeyRange returns exclusive upper and inclusive lower bounds on the keys that
// a query has yet to return. It relies on Validate's alphabet, in which nothing
// sorts before "!" or after "~".
func (q Query) KeyRange(after string) (from, to string) {
	from, to = q.Prefix, q.Prefix+"~"
	switch {
	case after == "":
		return from, to
	case q.Descending:
		return from, min(to, after)
	}
	return max(from, after+"!"), to
}

// Pager fills one page from documents that arrive in order.
type Pager struct {
	Page
	Limit int
	bytes int
}

// Add takes the next document and reports whether there was room for it.
// The first one that does not fit shows that another page follows.
func (p *Pager) Add(document Document) bool {
	if count := len(p.Documents); count > 0 && (count >= p.Limit || p.bytes >= MaxPageBytes) {
		p.Next = p.Documents[count-1].Key
		return false
	}
	p.Documents = append(p.Documents, document)
	p.bytes += len(document.Payload)
	return true
}

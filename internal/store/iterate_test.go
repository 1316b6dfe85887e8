package store

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIteratorCrossesEmptyPagesAndEndsWithTheError(t *testing.T) {
	broken := errors.New("broken")
	var got []any
	for document, err := range flatten(pages(func(next string) (Page, error) {
		if page, ok := map[string]Page{"": {Next: "1"}, "1": {[]Document{{Format: 1}}, "2"}}[next]; ok {
			return page, nil
		}
		return Page{}, broken
	})) {
		got = append(got, document.Format, err)
	}
	assert.Equal(t, []any{1, nil, 0, broken}, got)
}

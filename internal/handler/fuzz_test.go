package handler

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/store"
)

func FuzzSkipToken(f *testing.F) {
	list, other := store.Query{Partition: "s", Prefix: "r.top.ab."}, store.Query{Partition: "t", Prefix: "r.top.ab."}
	f.Add(skipToken(list, "r.top.ab.01.ff"))
	f.Add(skipToken(other, "r.top.ab.01.ff"))
	f.Fuzz(func(t *testing.T, token string) {
		after, err := readSkipToken(list, token)
		if err != nil || token == "" {
			return
		}
		require.True(t, strings.HasPrefix(after, list.Prefix))
		require.Equal(t, token, url.QueryEscape(token))
		_, err = readSkipToken(other, token)
		require.Error(t, err)
	})
}

func FuzzFilter(f *testing.F) {
	f.Add("name eq 'it''s' and tagName eq 'a' AND tagValue eq ''")
	f.Add("tags/a.b eq 'x' and ")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := parseFilter(text); err == nil {
			require.Equal(t, strings.TrimSpace(text) == "", len(parsed) == 0)
		}
		if !utf8.ValidString(text) {
			return
		}
		// Any text, quoted, is one value and never more syntax.
		quoted, err := parseFilter("tags/k eq '" + strings.ReplaceAll(text, "'", "''") + "'")
		require.NoError(t, err)
		require.True(t, quoted.matches(jsonvalue.Encode(jsonvalue.Object{"tags": jsonvalue.Object{"K": text}})))
		require.False(t, quoted.matches(jsonvalue.Encode(jsonvalue.Object{"tags": jsonvalue.Object{"K": text + "x"}})))
	})
}

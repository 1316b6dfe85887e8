package spine

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numbered(collection string, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprintf("%s/n%03d", collection, i)
	}
	return ids
}

func TestAListHoldsItsScopeAndNothingElse(t *testing.T) {
	t.Parallel()
	s := start(t)
	subscription := s.Register(t)
	// Each name is a prefix of another, to catch a list that matches by prefix alone.
	a, ab, other := widgetID(subscription, "a"), widgetID(subscription, "ab"), widgetsIn(subscription, "group2")+"/a"
	s.createAll(t, widgetBody, a, ab, other, s.newID(t))
	s.createAll(t, childBody, a+"/parts/p", ab+"/parts/p", a+"/locks/l")
	s.createAll(t, childBody, a+"/parts/p/bolts/b")

	for _, test := range []struct {
		name, list string
		want       []string
	}{
		{"a subscription", subscription + namespace + "/widgets", []string{a, ab, other}},
		{"a group", widgetsIn(subscription, "group"), []string{a, ab}},
		{"an empty group", widgetsIn(subscription, "empty"), nil},
		{"children", a + "/parts", []string{a + "/parts/p"}},
		{"grandchildren", a + "/parts/p/bolts", []string{a + "/parts/p/bolts/b"}},
		{"no children", other + "/parts", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.ElementsMatch(t, test.want, s.List(t, test.list))
		})
	}
	assert.JSONEq(t, s.Get(t, other).Body, s.Get(t, widgetsIn(subscription, "group2")).Text("value.0"))
}

func TestPagesShowEachResourceOnce(t *testing.T) {
	t.Parallel()
	s := start(t)
	list := widgetsIn(s.Register(t), "group")
	ids := numbered(list, 105)
	s.createAll(t, widgetBody, ids...)

	for _, test := range []struct {
		name, query string
		limit       int
	}{
		{"by default", "", 100},
		{"with $top", "?$top=10", 10},
		{"with a $top that divides the total", "?$top=35", 35},
		{"with $top in upper case", "?$TOP=50", 50},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, page := range s.Pages(t, list+test.query) {
				assert.LessOrEqual(t, len(page.IDs()), test.limit)
				got = append(got, page.IDs()...)
			}
			assert.ElementsMatch(t, ids, got)
		})
	}
}

func TestAWalkSurvivesWrites(t *testing.T) {
	t.Parallel()
	s := start(t)
	list := widgetsIn(s.Register(t), "group")
	ids := numbered(list, 8)
	s.createAll(t, widgetBody, ids...)

	first := s.Get(t, list+"?$top=3").Expect(t, http.StatusOK)
	seen := first.IDs()
	require.Len(t, seen, 3)
	s.Finish(t, s.Delete(t, seen[2]))
	s.Finish(t, s.Patch(t, seen[0], resize))
	added := []string{list + "/a", list + "/b", list + "/z"}
	s.createAll(t, widgetBody, added...)

	seen = append(seen, s.List(t, first.Text("nextLink"))...)
	assert.ElementsMatch(t, ids, slices.DeleteFunc(seen, func(id string) bool { return slices.Contains(added, id) }))
}

func TestNextLink(t *testing.T) {
	t.Parallel()
	s := start(t)
	subscription := s.Register(t)
	list := widgetsIn(subscription, strings.Repeat("g", 90))
	ids := []string{list + "/" + strings.Repeat("a", 260), list + "/" + strings.Repeat("b", 260)}
	s.createAll(t, widgetBody, ids...)
	first := s.With("Referer", publicURL+list+"?api-version="+apiVersion+"&$top=1").Get(t, list+"?$top=1")
	link := first.Expect(t, http.StatusOK).Text("nextLink")
	parsed, err := url.Parse(link)
	require.NoError(t, err)
	token := parsed.Query().Get("$skipToken")
	require.Regexp(t, `^[\w.~-]+$`, token, "a URL-safe token in %s", link)

	t.Run("is on the Referer's host and keeps the query", func(t *testing.T) {
		assert.Equal(t, publicURL+list, parsed.Scheme+"://"+parsed.Host+parsed.Path)
		assert.Equal(t, url.Values{"api-version": {apiVersion}, "$top": {"1"}, "$skipToken": {token}}, parsed.Query())
	})
	t.Run("is short with the longest names", func(t *testing.T) {
		assert.Less(t, len(link), 4096)
	})
	t.Run("works unescaped, on another replica", func(t *testing.T) {
		unescaped, err := url.QueryUnescape(link)
		require.NoError(t, err)
		rest := s.deployment.Frontend(t).Client(apiVersion).List(t, unescaped)
		assert.ElementsMatch(t, ids, append(first.IDs(), rest...))
	})
	for name, target := range map[string]string{
		"a made-up token":               list + "?$skipToken=nonsense",
		"a token cut short":             list + "?$skipToken=" + token[:len(token)/2],
		"a token of another group":      widgetsIn(subscription, "other") + "?$skipToken=" + token,
		"a token of another kind":       subscription + namespace + "/widgets?$skipToken=" + token,
		"a token of another subscriber": widgetsIn(s.Register(t), strings.Repeat("g", 90)) + "?$skipToken=" + token,
		"a $top that is no number":      list + "?$top=many",
		"a negative $top":               list + "?$top=-1",
	} {
		t.Run("is refused with "+name, func(t *testing.T) {
			s.Get(t, target).Expect(t, http.StatusBadRequest)
		})
	}
}

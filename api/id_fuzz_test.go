package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/api"
)

func FuzzParseResourceID(f *testing.F) {
	f.Add("/subscriptions/s/resourceGroups/g/providers/A.B/c/providers/d/e")
	f.Add("//SUBSCRIPTIONS/s/providers/A.B/c/d/providers/E.F/locations/l/g/")
	f.Fuzz(func(t *testing.T, path string) {
		id, err := api.ParseResourceID(path)
		if err != nil {
			return
		}
		again, err := api.ParseResourceID(id.String())
		require.NoError(t, err)
		require.Equal(t, id, again)
		if parent, nested := id.Parent(); nested {
			require.True(t, strings.HasPrefix(id.String(), parent.String()+"/"))
			require.NotEmpty(t, parent.Name())
		}
	})
}

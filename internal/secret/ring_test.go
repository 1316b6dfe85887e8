package secret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/internal/secret"
)

func TestABoxOpensOnlyWithItsKeyAndBinding(t *testing.T) {
	ring := func(text string) *secret.Ring {
		parsed, err := secret.ParseRing(text)
		require.NoError(t, err)
		return parsed
	}
	key := secret.NewKey("old")
	box := ring(key).Seal([]byte("hunter2"), "here")
	assert.NotContains(t, string(box.Data), "hunter2")
	for name, c := range map[string]struct {
		ring          *secret.Ring
		binding, want string
	}{
		"after rotation":           {ring(secret.NewKey("new") + ",\n" + key), "here", "hunter2"},
		"moved":                    {ring(key), "there", ""},
		"another key of that name": {ring(secret.NewKey("old")), "here", ""},
		"no ring":                  {nil, "here", ""},
	} {
		value, err := c.ring.Open(box, c.binding)
		assert.Equal(t, c.want, string(value), name)
		assert.Equal(t, c.want == "", err != nil, name)
	}
}

func TestABadRingIsRefusedWithoutQuotingKeys(t *testing.T) {
	key := secret.NewKey("a")
	for _, text := range []string{"", "a:c2hvcnQ=", key[2:], key + " " + key} {
		_, err := secret.ParseRing(text)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), key[2:])
	}
}

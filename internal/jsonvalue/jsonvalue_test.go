package jsonvalue_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/internal/jsonvalue"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(text))
	require.NoError(t, err)
	return value
}

func TestEveryDigitAndArrayOrderSurvive(t *testing.T) {
	const text = `{"a":[3,1.10,12345678901234567890123,1e400],"b":"<é\"","c":null}`
	assert.Equal(t, text, string(jsonvalue.Encode(decode(t, text))))
}

func TestBadJSONIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		``: "ends too early", `{"a":`: "ends too early", `{} 1`: "text follows", `[]`: "found array",
		`{"a":1,"a":2}`: `duplicate key "a"`, "{\n\"a\":?}": "line 2, column 5",
		strings.Repeat("[", 65): "deeper than 64",
	} {
		_, err := jsonvalue.DecodeObject([]byte(text))
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestNumbersAreEqualByValue(t *testing.T) {
	assert.True(t, jsonvalue.Equal(decode(t, `[1.0,100]`), decode(t, `[1,1e2]`)))
	assert.False(t, jsonvalue.Equal(decode(t, `9007199254740993`), decode(t, `9007199254740992`)))
}

func TestMergePatchLeavesItsTargetAlone(t *testing.T) {
	const text = `{"a":{"b":1,"c":2},"d":[1,2]}`
	target := decode(t, text)
	merged := jsonvalue.MergePatch(target, decode(t, `{"a":{"b":null},"d":[3],"e":{"f":null}}`))
	assert.JSONEq(t, `{"a":{"c":2},"d":[3],"e":{}}`, string(jsonvalue.Encode(merged)))
	assert.JSONEq(t, text, string(jsonvalue.Encode(target)))
}

func TestTextFromAnyEditorBecomesUTF8(t *testing.T) {
	for _, text := range []string{"{}", "\uFEFF{}", "\xff\xfe{\x00}\x00", "\x00{\x00}"} {
		assert.Equal(t, "{}", string(jsonvalue.UTF8([]byte(text))))
	}
}

package spec

import (
	"slices"
	"strings"

	"github.com/armature-rp/armature/internal/jsonvalue"
)

func (w writer) array(s *Schema, body, stored []any, at place) []any {
	w.violated(at, s.sizeViolation(len(body), "items"))
	result := make([]any, len(body))
	pair := s.pairer(body, stored)
	seen := map[string]bool{}
	for i, item := range body {
		inner := place{path: index(at.path, i)}
		// A patch gives an array whole, so what its items leave out is kept as in a PUT.
		result[i] = writer{problems: w.problems, noDefaults: w.noDefaults}.value(s.items(), item, pair(i), inner)
		if s != nil && s.UniqueItems && Resolved(item) {
			text := string(jsonvalue.Encode(item))
			if seen[text] {
				w.violated(inner, "repeats an earlier item")
			}
			seen[text] = true
		}
	}
	return result
}

// pairer returns a function that finds the stored item which item i of the body
// continues: the one with the same identifiers or, failing those, the same contents.
func (s *Schema) pairer(body, stored []any) func(i int) any {
	items := s.items()
	if len(stored) == 0 || items == nil {
		return func(int) any { return nil }
	}
	identifiers := s.Identifiers
	for _, name := range []string{"name", "id"} {
		if field := items.At(name); len(identifiers) == 0 && field != nil && !field.ReadOnly {
			identifiers = []string{name}
		}
	}
	identity := func(item any) string {
		var values []any
		for _, name := range identifiers {
			values = append(values, jsonvalue.Get(item, strings.Split(strings.Trim(name, "/"), "/")...))
		}
		if !slices.ContainsFunc(values, func(value any) bool { return value != nil }) {
			values = []any{items.shown(item)}
		}
		return string(jsonvalue.Encode(values))
	}
	unpaired := map[string][]any{}
	for _, item := range stored {
		key := identity(item)
		unpaired[key] = append(unpaired[key], item)
	}
	return func(i int) any {
		key := identity(body[i])
		if len(unpaired[key]) == 0 {
			return nil
		}
		match := unpaired[key][0]
		unpaired[key] = unpaired[key][1:]
		return match
	}
}

// Resolved reports whether a value holds nothing Unresolved.
func Resolved(value any) bool {
	switch value := value.(type) {
	case Unresolved:
		return false
	case jsonvalue.Object:
		for _, inner := range value {
			if !Resolved(inner) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !Resolved(item) })
	}
	return true
}

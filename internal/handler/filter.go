package handler

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/internal/admission"
	"github.com/armature-rp/armature/internal/lifecycle"
	"github.com/armature-rp/armature/internal/store"
)

// maxFilteredPages bounds the store pages that one request looks through.
const maxFilteredPages = 10

// filter is conditions that must all hold of a resource's body.
type filter []func(body []byte) bool

var (
	comparison = regexp.MustCompile(`^(?i)\s*([^\s']+)\s+eq\s+'((?:[^']|'')*)'(\s+and\s|\s*$)`)

	errFilter = api.Errorf(http.StatusBadRequest, "InvalidFilter", "$filter",
		"This $filter is not supported. Use FIELD eq 'value', joined by 'and', where FIELD is name, location, "+
			"provisioningState, tags/KEY, tagName, or tagValue after a tagName.")
)

func parseFilter(text string) (f filter, _ error) {
	tagName := ""
	for more := strings.TrimSpace(text) != ""; more; {
		parts := comparison.FindStringSubmatch(text)
		if parts == nil {
			return nil, errFilter
		}
		text, more = text[len(parts[0]):], strings.TrimSpace(parts[3]) != ""
		field, value := strings.ToLower(parts[1]), strings.ReplaceAll(parts[2], "''", "'")
		switch key, isTag := strings.CutPrefix(field, "tags/"); {
		case field == "name":
			f = append(f, fieldIs("name", value, strings.ToLower))
		case field == "location":
			f = append(f, fieldIs("location", value, admission.NormalLocation))
		case field == "provisioningstate" || field == "properties/provisioningstate":
			f = append(f, fieldIs("properties.provisioningState", value, strings.ToLower))
		case field == "tagname":
			f, tagName = append(f, hasTag(value, nil)), value
		case field == "tagvalue" && tagName != "":
			f = append(f, hasTag(tagName, &value))
		case isTag && key != "":
			f = append(f, hasTag(key, &value))
		default:
			return nil, errFilter
		}
	}
	return f, nil
}

func fieldIs(path, value string, normal func(string) string) func([]byte) bool {
	return func(body []byte) bool { return normal(gjson.GetBytes(body, path).Str) == normal(value) }
}

// hasTag matches a key in any letter case and a value, unless nil, exactly.
func hasTag(key string, value *string) func([]byte) bool {
	return func(body []byte) bool {
		for name, tag := range gjson.GetBytes(body, "tags").Map() {
			if strings.EqualFold(name, key) {
				return value == nil || tag.Str == *value
			}
		}
		return false
	}
}

func (f filter) matches(body []byte) bool {
	for _, holds := range f {
		if !holds(body) {
			return false
		}
	}
	return true
}

// fill gathers a page of matches. It can end short, or empty, and still have a Next.
func (f filter) fill(fetch func(after string) (store.Page, error), after string, size int) (store.Page, error) {
	if len(f) == 0 {
		return fetch(after)
	}
	matches := store.Pager{Limit: size}
	for range maxFilteredPages {
		page, err := fetch(after)
		if err != nil {
			return store.Page{}, err
		}
		for _, document := range page.Documents {
			body, err := lifecycle.Body(&document)
			if err != nil || f.matches(body) && !matches.Add(document) {
				return matches.Page, err
			}
		}
		if after = page.Next; after == "" {
			break
		}
	}
	matches.Next = after
	return matches.Page, nil
}

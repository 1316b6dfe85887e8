package jsonvalue

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
)

// UTF8 returns text as editors and shells save it, with a byte-order mark or in
// UTF-16, as plain UTF-8.
func UTF8(data []byte) []byte {
	if len(data) < 2 {
		return data
	}
	order := unicode.LittleEndian
	switch {
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		order = unicode.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\uFEFF"))
	}
	text, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
	if err != nil {
		return data // The parser that follows says where the text is damaged.
	}
	return text
}

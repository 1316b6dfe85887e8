package service

import (
	"fmt"
	"os"

	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/secret"
)

// KeysVariable holds the key ring where no file does.
const KeysVariable = "ARMATURE_KEYS"

// LoadKeys reads the key ring from a file or, if that is empty, from KeysVariable.
// With neither it returns nil.
func LoadKeys(file string) (*secret.Ring, error) {
	from, text := KeysVariable, os.Getenv(KeysVariable)
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--key-file: %w", err)
		}
		from, text = file, string(jsonvalue.UTF8(data))
	} else if text == "" {
		return nil, nil
	}
	keys, err := secret.ParseRing(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	return keys, nil
}

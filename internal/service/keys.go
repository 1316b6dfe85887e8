package service

import (
	"errors"
	"fmt"
	"os"

	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/secret"
)

// KeysVariable holds the key ring where no file does.
const KeysVariable = "ARMATURE_KEYS"

func loadKeys(file string, table *provider.Table) (*secret.Ring, error) {
	from, text := KeysVariable, os.Getenv(KeysVariable)
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--key-file: %w", err)
		}
		from, text = file, string(jsonvalue.UTF8(data))
	} else if text == "" {
		if table.HasSecrets() {
			return nil, errors.New("the provider has secrets, which are stored encrypted: make a key with `armature key`, and give it in " + KeysVariable + " or --key-file")
		}
		return nil, nil
	}
	keys, err := secret.ParseRing(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	return keys, nil
}

package service

import (
	"context"
	"errors"
	"strings"

	"github.com/armature-rp/armature/internal/store"
	"github.com/armature-rp/armature/internal/store/sqlite"
	"github.com/armature-rp/armature/internal/telemetry"
)

// OpenStore opens the store that a --store URL names.
func OpenStore(ctx context.Context, url string, _ *telemetry.Telemetry) (store.Store, error) {
	if file, ok := strings.CutPrefix(url, "sqlite:"); ok && file != "" {
		return sqlite.Open(ctx, file)
	}
	return nil, errors.New("--store must be sqlite:FILE")
}

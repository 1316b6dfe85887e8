package harness

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

// StoreURL returns the --store of a new, empty store. Every test gets its store
// here, so this alone decides which kind the suites run on.
func StoreURL(t testing.TB) string {
	t.Helper()
	if CosmosEndpoint() != "" {
		return cosmosURL(t)
	}
	return SQLiteURL(t)
}

// SQLiteURL returns the --store of a new SQLite file, whatever the suites run on.
func SQLiteURL(t testing.TB) string {
	t.Helper()
	return "sqlite:" + filepath.Join(t.TempDir(), "armature.db")
}

// CosmosEndpoint is the account that the suites run on, or empty for SQLite.
func CosmosEndpoint() string {
	return strings.TrimSuffix(os.Getenv("ARMATURE_TEST_COSMOS"), "/")
}

// cosmosURL makes a database that lasts as long as the test.
func cosmosURL(t testing.TB) string {
	t.Helper()
	key := os.Getenv("ARMATURE_COSMOS_KEY")
	require.NotEmpty(t, key, "ARMATURE_TEST_COSMOS needs the account's key in ARMATURE_COSMOS_KEY")
	credential, err := azcosmos.NewKeyCredential(key)
	require.NoError(t, err)
	client, err := azcosmos.NewClientWithKey(CosmosEndpoint(), credential, nil)
	require.NoError(t, err)
	database, err := client.NewDatabase("armature-test-" + uuid.NewString())
	require.NoError(t, err)

	// Registered first, because an init that fails may leave a database that costs money.
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, err := database.Delete(ctx, nil)
		if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound {
			return
		}
		require.NoError(t, err, "delete the database %s", database.ID())
	})
	url := "cosmos:" + CosmosEndpoint() + "/" + database.ID()
	code, output := Run(t, nil, "store", "init", "--store", url)
	require.Zero(t, code, "armature store init: %s", output)
	return url
}

// Package notify POSTs an ended operation's status to the URI that its caller
// gave in Azure-AsyncNotificationUri, if the operator allows that host.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/armature-rp/armature/api"
)

const (
	maxURIBytes = 2048
	timeout     = 10 * time.Second
)

// ErrNotAllowed means that a URI's host is not on the list.
var ErrNotAllowed = errors.New("the host is not in --notify-hosts")

// Hosts is the allow-list. An entry is a host, which admits any port, a host and
// port, or "*." and a domain.
type Hosts []string

// Check refuses entries that could never match.
func (h Hosts) Check() error {
	for _, entry := range h {
		if parsed, err := url.Parse("//" + strings.TrimPrefix(entry, "*.")); err != nil || parsed.Hostname() == "" ||
			parsed.Host != strings.TrimPrefix(entry, "*.") || strings.Contains(parsed.Host, "*") {
			return fmt.Errorf("--notify-hosts: %q is not HOST, HOST:PORT or *.DOMAIN", entry)
		}
	}
	return nil
}

// Allows reports whether a URI may be called.
func (h Hosts) Allows(uri string) bool {
	parsed, err := url.Parse(uri)
	if err != nil || len(uri) > maxURIBytes || parsed.User != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return false
	}
	host := strings.ToLower(parsed.Host)
	return slices.ContainsFunc(h, func(entry string) bool {
		entry = strings.ToLower(entry)
		return slices.ContainsFunc([]string{host, strings.TrimSuffix(host, ":"+parsed.Port())}, func(candidate string) bool {
			return candidate == entry || strings.HasPrefix(entry, "*.") && strings.HasSuffix(candidate, entry[1:])
		})
	})
}

var client = &http.Client{
	Timeout: timeout,
	// A redirect could lead off the list.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Notify makes one attempt. Its error leaves out the URI, which can hold a credential.
func (h Hosts) Notify(ctx context.Context, uri string, status api.OperationStatus) error {
	if !h.Allows(uri) {
		return ErrNotAllowed
	}
	body, err := json.Marshal(status)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, uri, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

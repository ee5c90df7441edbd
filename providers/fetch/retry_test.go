package fetch

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"mcpm/providers/source"
)

func TestOnlyOutagesCountAsUnavailable(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.RawQuery)
		w.WriteHeader(code)
	})
	client := newClient(t, Options{})
	for code, want := range map[int]bool{403: false, 404: false, 429: true, 500: true, 503: true} {
		_, err := get(t, client, address+"?"+strconv.Itoa(code))
		if Status(err) != code || errors.Is(err, source.ErrUnavailable) != want {
			t.Errorf("status %d: error = %v, want that status and unavailable = %t", code, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Bytes(ctx, Request{URL: address}); !errors.Is(err, context.Canceled) ||
		errors.Is(err, source.ErrUnavailable) {
		t.Errorf("a cancelled request: got %v, want only context.Canceled", err)
	}
	if _, err := get(t, client, address+"?200"); err != nil {
		t.Errorf("the host was marked as unreachable: %v", err)
	}
}

func TestUnreachableHostIsTriedOnce(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	for _, request := range []Request{
		{URL: closedPortURL}, {URL: untrusted.URL}, {URL: silent, Timeout: time.Millisecond},
	} {
		client, tries := newClient(t, Options{}), 0
		client.sender.retrying.RequestLogHook = func(retryablehttp.Logger, *http.Request, int) { tries++ }
		for range 2 {
			if _, err := client.Bytes(t.Context(), request); !errors.Is(err, source.ErrUnavailable) || tries != 1 {
				t.Errorf("%s: got %v after %d tries, want ErrUnavailable after one", request.URL, err, tries)
			}
		}
	}
}

func TestTransportRetries(t *testing.T) {
	var calls atomic.Int32
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	response, err := (&http.Client{Transport: newClient(t, Options{}).Transport()}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("status = %s, want 200 after a retry", response.Status)
	}
}

package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpm/providers/disk"
)

// cacheFormat is part of every file's name, so that mcpm never reads a file in another version's format.
const cacheFormat = 1

// cache is a folder of responses. Each file holds a checksum, a line of [cachedResponse.head] and the body. Its
// modification time is when the server last confirmed the response. The cache is only an optimisation, so a damaged
// file counts as a miss and a failed write is ignored.
type cache string

// cachedResponse holds the parts of a response that the cache stores.
type cachedResponse struct {
	etag string
	// redirectedTo is the URL that answered, if that is not the one that was asked.
	redirectedTo string
	body         []byte
}

// head returns the first line of a cache file. It joins the ETag and the URL with a carriage return, which neither can
// contain.
func (r cachedResponse) head() string { return strings.TrimSuffix(r.etag+"\r"+r.redirectedTo, "\r") }

// fetchCached returns the cached response if it is recent enough or the client is offline. Otherwise it asks the
// server, and updates the cache with the answer.
func (c *Client) fetchCached(ctx context.Context, request Request) (cachedResponse, error) {
	path := c.cache.path(request)
	cached, found := loadResponse(path, request.Limit)
	if found && (c.sender.offline || isYoungerThan(path, request.MaxAge)) {
		return cached, nil
	}
	response, err := c.download(ctx, request, cached)
	switch status := Status(err); {
	case found && err == nil && response.equal(cached):
		// The server has confirmed the copy, so its age starts again from zero.
		_ = os.Chtimes(path, time.Time{}, time.Now())
		return cached, nil
	case err == nil:
		_ = saveResponse(path, response)
	case status == http.StatusNotFound, status == http.StatusGone:
		_ = os.Remove(path)
	}
	return response, err
}

// path returns the cache file for a request. Its name is a hash, because a URL may contain a credential.
func (c cache) path(request Request) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", request.URL, request.Accept, request.Body))
	return filepath.Join(string(c), fmt.Sprintf("%x.v%d", key, cacheFormat))
}

func isYoungerThan(path string, maxAge time.Duration) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	age := time.Since(info.ModTime())
	return 0 < age && age < maxAge
}

func (r cachedResponse) equal(other cachedResponse) bool {
	return r.head() == other.head() && bytes.Equal(r.body, other.body)
}

// checksum returns the hash with which a cache file starts.
func (r cachedResponse) checksum() []byte {
	hash := sha256.New()
	// The hash has a newline between the ETag and the URL, where the file has a carriage return. An older mcpm, which
	// reads the whole first line as an ETag, therefore computes a different checksum and skips the file.
	fmt.Fprintf(hash, "%s\n%s", r.etag, r.redirectedTo)
	hash.Write(r.body)
	return hash.Sum(nil)
}

// loadResponse reads a cache file. It reports false if the file is missing or damaged, or if its body exceeds limit.
func loadResponse(path string, limit int64) (cachedResponse, bool) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return cachedResponse{}, false
	}
	head, body, _ := bytes.Cut(data[sha256.Size:], []byte("\n"))
	cached := cachedResponse{body: body}
	cached.etag, cached.redirectedTo, _ = strings.Cut(string(head), "\r")
	if int64(len(body)) > limit || !bytes.Equal(cached.checksum(), data[:sha256.Size]) {
		return cachedResponse{}, false
	}
	return cached, true
}

// saveResponse writes a cache file. It does not sync, because the checksum detects a file that a crash damaged.
func saveResponse(path string, response cachedResponse) error {
	if err := os.MkdirAll(filepath.Dir(path), disk.Private.Dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".staged-")
	if err != nil {
		return err
	}
	_, headErr := fmt.Fprintf(file, "%s%s\n", response.checksum(), response.head())
	_, bodyErr := file.Write(response.body)
	err = errors.Join(headErr, bodyErr, file.Close())
	if err == nil {
		err = disk.Move(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

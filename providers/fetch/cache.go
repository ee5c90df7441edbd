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
	"time"

	"mcpm/providers/disk"
)

// cacheFormat is part of every file's name, so that no mcpm reads another format.
const cacheFormat = 1

// cache is a folder of responses. A file holds a checksum, the ETag, a line
// feed and the body; its time is when the server last vouched for it. Nothing
// depends on the cache, so a damaged file is a miss and a failed write no error.
type cache string

// document is what is kept of a response.
type document struct {
	etag string
	body []byte
}

func (c *Client) throughCache(ctx context.Context, request Request) ([]byte, error) {
	path := c.cache.path(request)
	kept, found := load(path, request.Limit)
	if found && (c.sender.offline || isYounger(path, request.MaxAge)) {
		return kept.body, nil
	}
	got, err := c.download(ctx, request, kept.etag)
	switch status := Status(err); {
	case found && (status == http.StatusNotModified || err == nil && got.equal(kept)):
		_ = os.Chtimes(path, time.Time{}, time.Now())
		return kept.body, nil
	case err == nil:
		_ = save(path, got)
	case status == http.StatusNotFound, status == http.StatusGone:
		_ = os.Remove(path)
	}
	return got.body, err
}

// path names a file by a hash, since an address may hold a credential.
func (c cache) path(request Request) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", request.URL, request.Accept, request.Body))
	return filepath.Join(string(c), fmt.Sprintf("%x.v%d", key, cacheFormat))
}

func isYounger(path string, maxAge time.Duration) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	age := time.Since(info.ModTime())
	return 0 < age && age < maxAge
}

func (d document) equal(other document) bool {
	return d.etag == other.etag && bytes.Equal(d.body, other.body)
}

func (d document) checksum() []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, d.etag)
	hash.Write(d.body)
	return hash.Sum(nil)
}

func load(path string, limit int64) (document, bool) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return document{}, false
	}
	etag, body, _ := bytes.Cut(data[sha256.Size:], []byte("\n"))
	kept := document{etag: string(etag), body: body}
	if int64(len(body)) > limit || !bytes.Equal(kept.checksum(), data[:sha256.Size]) {
		return document{}, false
	}
	return kept, true
}

// save does not wait for the disk: the checksum finds what a crash tore.
func save(path string, d document) error {
	if err := os.MkdirAll(filepath.Dir(path), disk.Private.Dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".staged-")
	if err != nil {
		return err
	}
	_, headErr := fmt.Fprintf(file, "%s%s\n", d.checksum(), d.etag)
	_, bodyErr := file.Write(d.body)
	err = errors.Join(headErr, bodyErr, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

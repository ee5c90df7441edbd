package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// maxFetchSize limits what one fetch may store.
const maxFetchSize = 512 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB, the most that mcpm fetches", maxFetchSize>>20)

// cached returns the path of the cached bare repository for a key. If there is none, it creates one and calls fill to
// fetch into it.
func (c *Client) cached(ctx context.Context, key string, fill func(repository string) error) (string, error) {
	return c.fetches.Get(key, func() (string, error) {
		repository := filepath.Join(c.dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))))
		if disk.Exists(repository) {
			return repository, nil
		}
		if err := c.makeCacheDir(); err != nil {
			return "", err
		}
		staged, err := os.MkdirTemp(c.dir, "partial-")
		if err != nil {
			return "", err
		}
		defer func() { _ = disk.RemoveTree(staged) }() // "mcpm gc" frees what is left.
		if _, err := c.run(ctx, staged, "", "init", "--quiet", "--bare", "--template="); err != nil {
			return "", err
		}
		if err := fill(staged); err != nil {
			return "", err
		}
		// Another process may have fetched the same commit in the meantime.
		if err := disk.Move(staged, repository); err != nil && !disk.Exists(repository) {
			return "", err
		}
		return repository, nil
	})
}

// fetch runs "git fetch", and stops it if it stores too much. Git has no such limit of its own. option is one more
// option for that command, such as "--depth=1".
func (c *Client) fetch(ctx context.Context, url, repository, option string, refspecs ...string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
			if sizeOf(repository) > maxFetchSize {
				stop(errTooLarge)
			}
		}
	}()
	_, err := c.runRemote(ctx, url, repository, append([]string{"fetch", "--quiet", "--no-tags", option, "--", url},
		refspecs...)...)
	if errors.Is(context.Cause(ctx), errTooLarge) {
		return remedy.With(errTooLarge, "Publish the skill in a repository of its own")
	}
	return err
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// fetchCommit returns a repository that has a commit's files.
func (c *Client) fetchCommit(ctx context.Context, url, commit string) (string, error) {
	return c.cached(ctx, url+" "+commit, func(repository string) error {
		err := c.fetch(ctx, url, repository, "--depth=1", commit+":refs/fetched")
		if errors.Is(err, source.ErrUnavailable) {
			// Some hosts do not serve a commit by its id, so every branch and tag is fetched instead.
			err = c.fetch(ctx, url, repository, "--force", "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
		}
		if err != nil {
			return err
		}
		if kind, _ := c.run(ctx, repository, "", "cat-file", "-t", commit); string(kind) != "commit\n" {
			return remedy.With(fmt.Errorf("%s %w %s", url, ErrNoCommit, commit), "Check the skill's version")
		}
		return nil
	})
}

// ErrNoCommit is wrapped by the error for a commit that a repository does not have.
var ErrNoCommit = errors.New("has no commit")

// history lists the commits of a branch or tag. tip is the commit that ref points to.
func (c *Client) history(ctx context.Context, url, ref, tip string) ([]string, error) {
	repository, err := c.cached(ctx, url+" history of "+tip, func(repository string) error {
		// The filter asks for commits without their files. A host that lacks filters sends the files too.
		return c.fetch(ctx, url, repository, "--filter=tree:0", ref+":refs/fetched")
	})
	if err != nil {
		return nil, err
	}
	commits, err := c.run(ctx, repository, "", "rev-list", "refs/fetched")
	return strings.Fields(string(commits)), err
}

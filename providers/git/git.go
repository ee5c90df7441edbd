// Package git reads files from remote git repositories, without trusting them or the stack that names them.
//
// It fetches into bare repositories in mcpm's cache and reads their objects. Nothing is ever checked out, so no hook,
// filter or submodule runs. Git gets only those of the user's credential settings that are tied to one host, so a stack
// cannot have a credential sent to a host of its choice.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"mcpm/providers/disk"
	"mcpm/providers/memo"
	"mcpm/providers/process"
	"mcpm/providers/source"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

const timeout = 10 * time.Minute

// Options configures a [Client].
type Options struct {
	// CacheDir is the folder under which fetched commits are kept.
	CacheDir string
	Environ  []string
	Offline  bool
}

// Client asks each repository for its refs only once. It is safe for concurrent use.
type Client struct {
	dir     string
	environ []string
	offline bool

	// These remember git's environment, each repository's refs, and the folder of each fetch.
	environments memo.Values[[]string]
	refs         memo.Values[refs]
	fetches      memo.Values[string]
}

// New returns a client. It does no I/O.
func New(options Options) *Client {
	return &Client{dir: filepath.Join(options.CacheDir, "git"), environ: options.Environ, offline: options.Offline}
}

// run runs git in a bare repository of the cache, which need not exist.
func (c *Client) run(ctx context.Context, repository, input string, args ...string) ([]byte, error) {
	environ, err := c.environments.Get("", func() ([]string, error) { return c.environment(ctx) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Naming the repository keeps git from finding one above the cache, and from reading its settings.
	git := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + repository}, args...)...)
	var stdout, stderr limitedBuffer
	git.Dir, git.Env, git.WaitDelay = c.dir, environ, time.Second
	git.Stdin, git.Stdout, git.Stderr = strings.NewReader(input), &stdout, &stderr
	err = process.Run(git)
	if first, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n"); err != nil && first != "" {
		err = fmt.Errorf("git %s: %.300s", args[0], printable.Line(strings.TrimPrefix(first, "fatal: ")))
	}
	return stdout, err
}

// limitedBuffer collects git's output up to a limit, because a small repository can describe a tree with billions of
// files.
type limitedBuffer []byte

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if len(*b)+len(data) > disk.MaxFileSize {
		return 0, disk.ErrTooLarge
	}
	*b = append(*b, data...)
	return len(data), nil
}

// runRemote is like run, for a command that contacts the repository at url.
func (c *Client) runRemote(ctx context.Context, url, repository string, args ...string) ([]byte, error) {
	if c.offline {
		return nil, fmt.Errorf("%s has to be fetched: %w", url, source.ErrOffline)
	}
	output, err := c.run(ctx, repository, "", args...)
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		err = remedy.With(fmt.Errorf("%w: %s: %w", source.ErrUnavailable, url, err),
			"Check the address. For a private repository, sign in with git first, or use its ssh:// address")
	}
	return output, err
}

// noRepository returns a path at which there is no repository, for the commands that need none.
func (c *Client) noRepository() string { return filepath.Join(c.dir, "none") }

func (c *Client) makeCacheDir() error { return os.MkdirAll(c.dir, disk.Private.Dir) }

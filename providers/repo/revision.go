package repo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/process"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// git runs a read-only git command, without running any of the repository's hooks or filters.
func (r Repo) git(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	git := exec.CommandContext(ctx, "git",
		append([]string{"-c", "core.fsmonitor=false", "--no-replace-objects"}, args...)...)
	var stderr bytes.Buffer
	git.Dir, git.Stdin, git.Stderr = r.Top, input, &stderr
	output, err := process.Output(git)
	if message := strings.TrimSpace(stderr.String()); err != nil && message != "" {
		err = fmt.Errorf("git %s: %s", args[0], message)
	}
	return output, err
}

// Ignores reports whether git ignores a file.
func (r Repo) Ignores(ctx context.Context, file string) bool {
	_, err := r.git(ctx, nil, "check-ignore", "--quiet", "--", file)
	return r.Git && err == nil
}

// IgnoredBelow lists the untracked files below dir that git ignores, by their slash-separated paths from dir.
func (r Repo) IgnoredBelow(ctx context.Context, dir string) ([]string, error) {
	if !r.Git {
		return nil, nil
	}
	listed, err := Repo{Top: dir}.git(ctx, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	return strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 }), err
}

// Revision gives access to the repository's files at one commit.
type Revision struct {
	Commit string
	repo   Repo
}

// Revision finds the commit that a ref names.
func (r Repo) Revision(ctx context.Context, ref string) (Revision, error) {
	if !r.Git {
		return Revision{}, remedy.With(
			fmt.Errorf("%s is not in a git repository, so there is no %q to compare with", r.Top, ref), "Leave out --base")
	}
	commit, err := r.git(ctx, nil, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return Revision{}, remedy.With(fmt.Errorf("cannot find the commit %q: %w", ref, err),
			"Check the name, and fetch it; CI often clones one commit only")
	}
	return Revision{Commit: strings.TrimSpace(string(commit)), repo: r}, nil
}

// Files returns the files at or below the named paths in dir, keyed by their slash-separated path from dir. A
// symlink is read as its target, if the target is in the commit.
func (v Revision) Files(ctx context.Context, dir string, names ...string) (map[string][]byte, error) {
	relative, _ := disk.Within(v.repo.Top, dir)
	args := []string{"ls-tree", "-r", "-z", "--name-only", "--full-tree", v.Commit, "--"}
	for _, name := range names {
		args = append(args, ":(literal)"+path.Join(filepath.ToSlash(relative), name))
	}
	listed, err := v.repo.git(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(strings.Split(string(listed), "\x00"), func(name string) bool {
		return name == "" || strings.ContainsAny(name, "\r\n")
	})
	var objects []string
	for _, name := range paths {
		objects = append(objects, v.Commit+":"+name)
	}
	contents, err := v.repo.blobs(ctx, objects)
	files := map[string][]byte{}
	for i, content := range contents {
		if content != nil {
			files[strings.TrimPrefix(paths[i], filepath.ToSlash(relative)+"/")] = content
		}
	}
	return files, err
}

// History returns a file's content at each of the latest commits that changed it, up to limit. It returns nil if
// git fails.
func (r Repo) History(ctx context.Context, file string, limit int) [][]byte {
	relative, _ := disk.Within(r.Top, file)
	commits, err := r.git(ctx, nil, "rev-list", fmt.Sprint("--max-count=", limit), "HEAD", "--",
		":(literal)"+filepath.ToSlash(relative))
	if err != nil || !r.Git {
		return nil
	}
	var objects []string
	for commit := range strings.FieldsSeq(string(commits)) {
		objects = append(objects, commit+":"+filepath.ToSlash(relative))
	}
	contents, _ := r.blobs(ctx, objects)
	return contents
}

// blobs returns the content of each object, or nil for an object that is not a file.
func (r Repo) blobs(ctx context.Context, objects []string) ([][]byte, error) {
	catFile := func(batch string) ([]byte, error) {
		return r.git(ctx, strings.NewReader(strings.Join(objects, "\n")), "cat-file", batch+"=%(objecttype) %(objectsize)",
			"--follow-symlinks")
	}
	sizes, err := catFile("--batch-check")
	if err != nil {
		return nil, err
	}
	var total int64
	for line := range strings.Lines(string(sizes)) {
		// A line for something other than a file fails to parse, and adds zero.
		size, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(line, "blob ")), 10, 64)
		total += size
	}
	if total > lock.MaxTotalSize {
		return nil, remedy.With(
			fmt.Errorf("its files are larger than %d MiB together, %w", lock.MaxTotalSize>>20, disk.ErrTooLarge),
			"Compare with another commit")
	}
	output, err := catFile("--batch")
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(objects))
	for i := range objects {
		header, afterHeader, _ := bytes.Cut(output, []byte("\n"))
		kind, length, _ := strings.Cut(string(header), " ")
		size, parseErr := strconv.Atoi(length)
		output = afterHeader
		if parseErr != nil || size >= len(afterHeader) {
			continue
		}
		output = afterHeader[size+1:]
		if kind == "blob" {
			contents[i] = afterHeader[:size:size]
		}
	}
	return contents, nil
}

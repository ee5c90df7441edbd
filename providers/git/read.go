package git

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mcpm/providers/skills"
	"mcpm/spec/lock"
)

// ReadSkill returns the files in the folder pin.Path of the pinned commit, and the commit's date, which its author can
// forge.
func (c *Client) ReadSkill(ctx context.Context, pin lock.Pin) (skills.Files, time.Time, error) {
	repository, err := c.fetchCommit(ctx, addressOf(pin), pin.Digest)
	if err != nil {
		return nil, time.Time{}, err
	}
	blobs, err := c.listSkill(ctx, repository, pin)
	if err != nil {
		return nil, time.Time{}, err
	}
	request := pin.Digest + "\n"
	for _, blob := range blobs {
		request += blob.id + "\n"
	}
	output, err := c.run(ctx, repository, request, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, time.Time{}, err
	}
	// The output has each requested object in order, as a line with its size, its content and a newline.
	nextObject := func() []byte {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, _ := strconv.Atoi(string(header)) // listSkill has shown that each object exists.
		size = min(size, len(rest))
		output = bytes.TrimPrefix(rest[size:], []byte("\n"))
		return rest[:size:size]
	}
	date, files := commitDate(string(nextObject())), skills.Files{}
	for _, blob := range blobs {
		files[blob.name] = skills.File{Data: nextObject(), Executable: blob.executable}
	}
	return files, date, nil
}

type blob struct {
	name, id   string
	executable bool
}

func (c *Client) listSkill(ctx context.Context, repository string, pin lock.Pin) ([]blob, error) {
	listed, err := c.run(ctx, repository, "", "ls-tree", "-r", "-z", "--long", pin.Digest)
	if err != nil {
		return nil, err
	}
	var blobs []blob
	selection := skills.Selection{Folder: pin.Path}
	for line := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		details, name, _ := strings.Cut(line, "\t")
		var mode, kind, id string
		var size int64
		_, err := fmt.Sscan(details, &mode, &kind, &id, &size) // A submodule has no size.
		isPlainFile := err == nil && strings.HasPrefix(mode, "100")
		if name = selection.Offer(name, size, isPlainFile); name != "" {
			blobs = append(blobs, blob{name, id, mode == "100755"})
		}
	}
	return blobs, selection.Finish()
}

func commitDate(commit string) time.Time {
	_, committer, _ := strings.Cut(commit, "\ncommitter ")
	_, date, _ := strings.Cut(committer, "> ")
	var seconds int64
	const year10000 = 253402300800
	if _, err := fmt.Sscan(date, &seconds); err != nil || seconds < 0 || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

package importer

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/providers/disk"
	"mcpm/providers/process"
	"mcpm/spec/credential"
	"mcpm/spec/lazy"
)

// gitFile is the state of a project file in git.
type gitFile struct {
	// tracked is the file's content in git's index, without any unstaged edits.
	tracked string
	ignored bool
}

// readGitState fills gitFiles for the project files that have entries. If git fails, a file counts as untracked.
func (im *importer) readGitState(ctx context.Context) {
	for _, e := range im.unmanaged {
		if _, cached := im.gitFiles[e.File.Path]; cached || isPersonal(e) || !im.ws.Repo.Git {
			continue
		}
		var file gitFile
		if path, inside := disk.Within(im.ws.Repo.Top, e.File.Resolved); inside {
			text, _ := process.Output(im.git(ctx, "cat-file", "blob", ":0:"+filepath.ToSlash(path)))
			file.tracked = string(text)
		}
		file.ignored = process.Run(im.git(ctx, "check-ignore", "--quiet", "--", e.File.Path)) == nil
		im.gitFiles[e.File.Path] = file
	}
}

// git returns a git command. It switches off the file monitor, through which a repository's settings could run a
// program.
func (im *importer) git(ctx context.Context, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	git.Dir = im.ws.Root()
	return git
}

var commitID = lazy.Regexp(`^[0-9a-f]{40}$`)

// unsharedCredential returns the credential in value, or "". A likely credential is always returned. Text that only
// might be a credential is returned unless git already tracks it, since the team then has it anyway.
func (t *translator) unsharedCredential(name, value string) string {
	found := credential.Possible(name, value)
	if found == "" || credential.Likely(name, value, found) {
		return found
	}
	// In a file that is meant to be committed, 40 hex digits are far more likely a commit id than a key.
	if name == "" && commitID().MatchString(value) && !isPersonal(*t.entry) && !t.im.gitFiles[t.entry.File.Path].ignored {
		return ""
	}
	for _, file := range t.im.gitFiles {
		if strings.Contains(file.tracked, value) {
			return ""
		}
	}
	return found
}

// noteIgnored warns that git ignores the entry's file. The file's servers are still imported, because it may be
// ignored only because it contains keys.
func (im *importer) noteIgnored(d *draft, e inventory.Entry) {
	if im.gitFiles[e.File.Path].ignored {
		d.addNote("git ignores " + d.from + ", so the server may be personal, but the stack shares it with your team; " +
			"to keep it to yourself, delete its block before you apply")
	}
}

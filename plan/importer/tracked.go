package importer

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mcpm/plan/inventory"
	"mcpm/providers/disk"
	"mcpm/spec/credential"
)

// gitFile is what git knows of a project's file.
type gitFile struct {
	// tracked is the text that git holds, which lacks what was typed into the file since.
	tracked string
	ignored bool
}

// askGit looks up the project's files that have entries. If git cannot tell, nothing in them counts as shared.
func (im *importer) askGit(ctx context.Context) {
	for _, e := range im.foreign {
		if _, asked := im.inGit[e.File.Path]; asked || isPersonal(e) || !im.ws.Repo.Git {
			continue
		}
		var file gitFile
		if path, inside := disk.Within(im.ws.Repo.Top, e.File.Resolved); inside {
			text, _ := im.git(ctx, "cat-file", "blob", ":0:"+filepath.ToSlash(path)).Output()
			file.tracked = string(text)
		}
		file.ignored = im.git(ctx, "check-ignore", "--quiet", "--", e.File.Path).Run() == nil
		im.inGit[e.File.Path] = file
	}
}

func (im *importer) git(ctx context.Context, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	git.Dir = im.ws.Root()
	return git
}

var commitID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{40}$`) })

// unsharedCredential finds a credential, or what may be one and is in no tracked file yet.
func (t *translator) unsharedCredential(name, value string) string {
	found := credential.Possible(name, value)
	if found == "" || credential.Likely(name, value, found) {
		return found
	}
	// A file that is there to be committed is far likelier to name a commit than to hold a key of that shape.
	if name == "" && commitID().MatchString(value) && !isPersonal(*t.entry) && !t.im.inGit[t.entry.File.Path].ignored {
		return ""
	}
	for _, file := range t.im.inGit {
		if strings.Contains(file.tracked, value) {
			return ""
		}
	}
	return found
}

// noteIgnored is for a file that may be ignored only because it holds keys, so its servers are imported.
func (im *importer) noteIgnored(d *draft, e inventory.Entry) {
	if im.inGit[e.File.Path].ignored {
		d.remark("git ignores " + d.from + ", so it may be yours alone, and in the stack it is for all who share that; " +
			"to keep it to yourself, delete its block before you apply")
	}
}

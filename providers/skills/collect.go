package skills

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// maxArchiveSize limits the unpacked size of an archive, of which a skill may be only a part.
const maxArchiveSize = 1 << 30

// Layout says where the paths in an archive start.
type Layout int

const (
	// Flat means that the paths start at the archive's top.
	Flat Layout = iota
	// Wrapped means that one folder holds everything, as in an npm package, and the paths start inside that folder.
	Wrapped
)

// ReadArchive returns the files below a folder of a tar or tar.gz archive.
func ReadArchive(from io.Reader, layout Layout, folder string) (_ Files, err error) {
	buffered := bufio.NewReader(from)
	var unpacked io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if unpacked, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("its archive is damaged: %w", err)
		}
	}
	archive, selection := tar.NewReader(io.LimitReader(unpacked, maxArchiveSize)), Selection{Folder: folder}
	files := Files{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, selection.Finish()
		}
		if err != nil {
			return nil, fmt.Errorf("its archive is damaged, or unpacks to more than %d GiB: %w", maxArchiveSize>>30, err)
		}
		name := strings.TrimPrefix(header.Name, "./")
		if layout == Wrapped {
			_, name, _ = strings.Cut(name, "/")
		}
		if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if name = selection.Offer(name, header.Size, header.Typeflag == tar.TypeReg); name != "" {
			data, _ := io.ReadAll(archive) // The next call of Next returns the error again.
			files[name] = File{Data: data, Executable: header.Mode&0o100 != 0}
		}
	}
}

// A Selection picks one skill's files out of a repository or an archive, and enforces the limits before the files are
// read.
type Selection struct {
	// Folder is the skill's folder in the source, or "" for the whole source.
	Folder string

	// files and size count what was offered inside Folder, and hasMain is true if that includes a SKILL.md.
	files, size int64
	hasMain     bool
	// otherSkills lists the source's other skills, for the error about a wrong folder.
	otherSkills []string
	// problem is the first reason found to refuse the skill.
	problem error
}

// Offer considers one file of the source. It returns the file's path inside the skill, or "" if the file is not part of
// the skill.
func (s *Selection) Offer(name string, size int64, isPlainFile bool) string {
	const maxOthers = 8
	if path.Base(name) == MainFile && len(s.otherSkills) <= maxOthers {
		s.otherSkills = append(s.otherSkills, fmt.Sprintf("%.80q", path.Dir(name)))
	}
	if s.Folder != "" {
		var inside bool
		if name, inside = strings.CutPrefix(name, s.Folder+"/"); !inside {
			return ""
		}
	}
	s.files, s.size, s.hasMain = s.files+1, s.size+min(size, MaxSize+1), s.hasMain || name == MainFile
	switch {
	case s.problem != nil: // No more files are read after the first problem.
	case !isPlainFile:
		s.problem = linkError(name)
	case !lock.IsSkillPath(name):
		s.problem = pathError(name)
	case s.files > MaxFiles || s.size > MaxSize:
		s.problem = ErrTooLarge
	default:
		return name
	}
	return ""
}

// Finish returns an error if the files given to Offer cannot be a skill. A missing SKILL.md is reported first, because
// a wrong folder would also cause the other problems.
func (s *Selection) Finish() error {
	if s.hasMain && s.problem == nil {
		return nil
	} else if s.hasMain {
		return &SelectionError{s.problem}
	}
	advice := "Check the source and its version"
	if len(s.otherSkills) > 0 {
		advice = "Set path to a skill's folder, such as " + strings.Join(s.otherSkills, ", ")
	}
	return &SelectionError{remedy.With(fmt.Errorf("it has no %s", path.Join(s.Folder, MainFile)), "%s", advice)}
}

// SelectionError says that a source could be read, but has no skill in the given folder that mcpm accepts.
type SelectionError struct{ error }

func (e *SelectionError) Unwrap() error { return e.error }

package gate

import (
	"path"
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate/loss"
)

const maxPath = loss.MaxPath

func normalizePath(file string) string {
	return path.Clean(strings.ToLower(strings.ReplaceAll(file, `\`, "/")))
}

// scanFileArgs checks the files that a program is given. It skips arguments that are search patterns or messages.
func (s *scan) scanFileArgs(program string, args []string) {
	switch program {
	case "echo", "printf", "ls", "stat", "test", "[", "cd", "mkdir", "chmod", "man", "which", "ssh-add", "ssh-keygen",
		"ssh-copy-id":
		return
	case "grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "jq", "yq":
		opts, operands := optionSpec{letters: "efABCmgt", names: "regexp expression file include exclude glob"}.parse(args)
		args = operands
		// Unless an option gives the pattern, the first operand is the pattern and not a file.
		if !opts.has("ef", "regexp", "expression", "file") {
			args = args[min(1, len(args)):]
		}
	case "git", "gh":
		_, args = optionSpec{letters: "mSGbt", names: "message grep body title"}.parse(args)
		if slices.Contains(args, "grep") || slices.Contains(args, "config") {
			return
		}
	case "scp", "sftp":
		_, args = optionSpec{letters: "ioFP"}.parse(args)
	}
	const byCommand = true
	for _, arg := range args {
		// Strip the prefix in forms such as if=FILE, --upload-file=FILE and key=@FILE.
		s.checkFileAccess(strings.TrimPrefix(arg[strings.IndexByte(arg, '=')+1:], "@"), byCommand)
	}
}

// checkFileAccess checks a file that is read or written. byCommand is true if a shell command names the file, and false
// if a tool's path argument does. Key files are reported only for commands, because package inspect covers path
// arguments.
func (s *scan) checkFileAccess(file string, byCommand bool) {
	// Skip URLs, and words that cannot be one of the files below. Each of those has a separator or an underscore, as in
	// id_rsa, or is ".ssh".
	if len(file) > maxPath || !strings.ContainsAny(file, `/\_`) && file != ".ssh" || strings.Contains(file, "://") {
		return
	}
	file = normalizePath(file)
	// Text whose first word has no slash is a sentence, not a path with a space in it.
	if first, _, spaced := strings.Cut(file, " "); spaced && !strings.Contains(first, "/") {
		return
	}
	folder, name := path.Split(file)
	s.reportIf(strings.HasSuffix(file, "/etc/sudoers") || strings.Contains(file+"/", "/etc/sudoers.d/"), sudoersAccess)
	if !byCommand || strings.HasSuffix(name, ".pub") {
		return
	}
	inSSH := path.Base(folder) == ".ssh" && !strings.HasPrefix(name, "known_hosts") && name != "config"
	s.reportIf(inSSH || name == ".ssh" || isOneOf(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
		strings.HasPrefix(file, "/etc/ssh/ssh_host_") || strings.Contains(file, ".gnupg/private-keys"), keyAccess)
}

// isDisk reports whether a path names the device of a disk or a partition.
func isDisk(file string) bool {
	if strings.HasPrefix(strings.ToLower(file), `\\.\physicaldrive`) {
		return true
	}
	device, ok := strings.CutPrefix(path.Clean(file), "/dev/")
	prefixes := []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop"}
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func (s *scan) checkOverwrite(file string) { s.reportIf(isDisk(file), diskWrite) }

// scanDiskCommand scans the programs that can format, partition or overwrite a disk.
func (s *scan) scanDiskCommand(program string, args []string) {
	family, _, _ := strings.Cut(program, ".") // The family of mkfs.ext4 is mkfs.
	switch family {
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				s.checkOverwrite(file)
			}
		}
	case "cp":
		if len(args) > 0 {
			s.checkOverwrite(args[len(args)-1])
		}
	case "mkfs", "mke2fs", "mkswap", "wipefs", "blkdiscard", "shred", "tee":
		s.reportIf(slices.ContainsFunc(args, func(arg string) bool {
			return isDisk(arg) || family == "mkfs" && strings.HasPrefix(arg, "$")
		}), diskWrite)
	case "fdisk", "sfdisk", "gdisk", "sgdisk", "cfdisk", "parted":
		onlyLists := slices.ContainsFunc(args, func(a string) bool { return isOneOf(a, "-l", "--list", "-p", "--print") })
		s.reportIf(slices.ContainsFunc(args, isDisk) && !onlyLists && (len(args) != 2 || args[1] != "print"), diskWrite)
	case "diskutil":
		s.reportIf(len(args) > 0 &&
			isOneOf(strings.ToLower(args[0]), "erasedisk", "erasevolume", "zerodisk", "partitiondisk", "secureerase",
				"reformat"), diskWrite)
	}
}

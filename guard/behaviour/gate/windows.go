package gate

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
)

// takesWindowsPaths reports whether a program belongs to cmd.exe or PowerShell, where a backslash escapes nothing.
func takesWindowsPaths(program string) bool {
	return isOneOf(program, "remove-item", "ri", "rd", "del", "erase", "robocopy", "set-location", "chdir", "cmd",
		"powershell", "pwsh", "format", "format.com")
}

// scanWindowsCommand scans the programs and cmdlets of Windows that destroy data. Windows ignores the case of their
// arguments.
func (s *scan) scanWindowsCommand(program string, args []string) {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return isOneOf(strings.ToLower(arg), words...) })
	}
	if has("-whatif", "/?") {
		return
	}
	switch program {
	case "remove-item", "ri", "rmdir", "rd", "del", "erase":
		s.scanWindowsDelete(args)
	case "robocopy":
		// Like rsync --delete, these options remove everything that the source lacks. /l only lists.
		if has("/mir", "/purge") && !has("/l") && len(args) > 1 {
			s.checkRecursiveDelete(args[1:2])
		}
	case "format", "format.com":
		s.reportIf(slices.ContainsFunc(args, isDrive), diskWrite)
	case "format-volume", "clear-disk", "initialize-disk", "remove-partition", "remove-virtualdisk", "diskpart":
		s.report(diskWrite)
	case "vssadmin", "wbadmin", "wmic":
		s.reportIf(has("delete") && has("shadows", "shadowcopy", "backup", "systemstatebackup", "catalog"), diskWrite)
	case "bcdedit":
		s.reportIf(has("/delete"), diskWrite)
	}
}

func isDrive(arg string) bool { return len(arg) <= len(`D:\`) && strings.Index(arg, ":") == 1 }

// scanWindowsDelete scans a deletion by cmd.exe or PowerShell. PowerShell separates several files with commas.
func (s *scan) scanWindowsDelete(args []string) {
	var files []string
	recurses := false
	for i := 0; i < len(args); i++ {
		switch arg := strings.ToLower(args[i]); {
		case isOneOf(arg, "/s", "/s/q", "/q/s"), isOneOf(arg, "-r", "-re", "-rec", "-recur", "-recurse"):
			recurses = true
		case isOneOf(arg, "-erroraction", "-ea"):
			i++
		case !strings.HasPrefix(arg, "-") && !isOneOf(arg, "/q", "/f"):
			files = slices.AppendSeq(files, strings.FieldsFuncSeq(arg, func(r rune) bool { return r == ',' }))
		}
	}
	if recurses {
		s.checkRecursiveDelete(files)
	} else {
		s.checkFileDelete(files)
	}
}

// scanWindowsShell scans the script that cmd.exe or PowerShell is given.
func (s *scan) scanWindowsShell(args []string, input string) string {
	for i, arg := range args {
		switch arg = strings.ToLower(arg); {
		case isOneOf(arg, "/c", "//c", "/k", "-c", "-command"):
			return s.scanShellArgs(args[i+1:], input)
		case isOneOf(arg, "-e", "-ec", "-enc", "-encodedcommand") && i+1 < len(args):
			return s.scanShellArgs([]string{decodePowerShell(args[i+1])}, input)
		}
	}
	return s.scanShellArgs(args, input)
}

// decodePowerShell decodes a script that is given as UTF-16 in base64.
func decodePowerShell(encoded string) string {
	data, _ := base64.StdEncoding.DecodeString(encoded) // PowerShell runs nothing if the text is not valid.
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

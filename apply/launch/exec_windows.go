package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// become runs the server to its end and returns its exit status. Windows cannot
// replace a process, so a job makes sure that the server ends with this one.
func (p Process) become() (status int, err error) {
	batch := slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(p.Argv[0])))
	if batch && strings.ContainsAny(strings.Join(p.Argv[1:], ""), "\"%&|<>^!\r\n") {
		return 0, p.startError(errors.New("it is a batch file, which would run part of an argument as a command"))
	}
	if err := joinDyingJob(); err != nil {
		return 0, p.startError(err)
	}
	// The console sends Ctrl-C to the server as well, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)

	server := &exec.Cmd{Path: p.Argv[0], Args: p.Argv, Env: p.Env, Dir: p.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if err := server.Run(); server.ProcessState == nil {
		return 0, p.startError(err)
	}
	return server.ProcessState.ExitCode(), nil
}

func joinDyingJob() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

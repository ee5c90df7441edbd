package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Job is a running program and its descendants. It is a job object, which Windows closes when this process ends.
type Job struct{ job windows.Handle }

// The flag BREAKAWAY_OK is always set. A program that explicitly asks to start a child outside its job may do so,
// since it would otherwise fail.
const (
	// These are the flags of a job object after and before [Job.Release]. Until the release, closing the job kills its
	// processes.
	releasedLimits = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	runningLimits  = releasedLimits | windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
)

// resumeProcess resumes a whole suspended process. Its thread cannot be resumed directly, because package os/exec
// closes the thread's handle.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// Start is like [exec.Cmd.Start]. The caller must call either [Job.Release] or [Job.Close], after any wait.
func Start(command *exec.Cmd) (Job, error) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	if err := runBatchFileInCmd(command); err != nil {
		return Job{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Job{}, fmt.Errorf("creating its Windows job object: %w", err)
	}
	tree := Job{job}
	if command.Cancel != nil {
		command.Cancel = tree.Kill
	}
	// The program starts suspended, so that it cannot start a child before it is in the job.
	command.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := command.Start(); err != nil {
		tree.Close()
		return Job{}, err
	}
	if err := tree.addAndResume(command.Process.Pid); err != nil {
		_, _ = command.Process.Kill(), command.Wait()
		tree.Close()
		return Job{}, fmt.Errorf("adding it to its Windows job object: %w", err)
	}
	return tree, nil
}

// runBatchFileInCmd changes a command that names a batch file, so that the file gets its arguments as they are.
func runBatchFileInCmd(command *exec.Cmd) error {
	path := command.Path
	if !filepath.IsAbs(path) && command.Dir != "" {
		path = filepath.Join(command.Dir, path)
	}
	// The program is looked up here to learn its extension, which package os/exec adds only when it starts the command.
	path, err := exec.LookPath(path)
	if err != nil || !isBatchFile(path) {
		return nil //nolint:nilerr // Starting the command reports a missing program.
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return err
	}
	command.Path = filepath.Join(system, "cmd.exe")
	command.Env = append(command.Environ(), percentVariable+"=%")
	command.SysProcAttr.CmdLine, err = batchCommandLine(path, command.Args[1:])
	return err
}

func (t Job) addAndResume(pid int) error {
	if err := t.setLimits(runningLimits); err != nil {
		return err
	}
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (t Job) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// killedStatus is the exit status that Unix shells report for a killed process.
const killedStatus = 137

// Kill ends all the processes.
func (t Job) Kill() error { return windows.TerminateJobObject(t.job, killedStatus) }

// Close ends the processes that are left.
func (t Job) Close() { _ = windows.CloseHandle(t.job) }

// Release lets the processes keep running after mcpm exits.
func (t Job) Release() {
	_ = t.setLimits(releasedLimits) // This cannot fail for an open job.
	t.Close()
}

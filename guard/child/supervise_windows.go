package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Supervise is like [Run], but takes a prepared command.
func Supervise(ctx context.Context, server *exec.Cmd) (status int, err error) {
	if err := checkBatch(server.Path, server.Args[1:]); err != nil {
		return 0, err
	}
	// Ignore Ctrl-C. The console sends it to the server too, and the server decides what it means.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	job, err := newJob()
	if err != nil {
		return 0, fmt.Errorf("creating its Windows job object: %w", err)
	}
	defer func() { _ = windows.CloseHandle(job) }()
	if err := server.Start(); err != nil {
		return 0, err
	}
	if err := assignToJob(job, server.Process.Pid); err != nil {
		// Assigning fails if the server has exited already, and then its exit status is what matters.
		if server.Process.Kill() == nil {
			_ = server.Wait()
			return 0, fmt.Errorf("adding it to its Windows job object: %w", err)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = server.Process.Kill() })()
	go func() {
		if client, err := os.FindProcess(os.Getppid()); err == nil {
			if _, err := client.Wait(); err == nil {
				cancel()
			}
		}
	}()
	if err := server.Wait(); server.ProcessState == nil {
		return 0, err
	}
	return server.ProcessState.ExitCode(), nil
}

// newJob returns a job object that kills its processes when its handle is closed, which happens when this process
// exits.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

func assignToJob(job windows.Handle, pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	return windows.AssignProcessToJobObject(job, process)
}

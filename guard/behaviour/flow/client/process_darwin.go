package client

import "golang.org/x/sys/unix"

func inspect(id int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return process{}, err
	}
	return process{
		name: unix.ByteSliceToString(info.Proc.P_comm[:]), parent: int(info.Eproc.Ppid),
		started: uint64(info.Proc.P_starttime.Nano()),
	}, nil
}

// scope is constant, because a process's start is a time of day.
func scope() uint32 { return 0 }

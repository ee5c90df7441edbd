package client

import "golang.org/x/sys/unix"

// inspect returns the name, the parent and the start time of the process with an id.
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

// scope tells apart the boots and containers in which process ids and start times may repeat. It is constant on macOS,
// where a start time is a date, and not the time since the boot.
func scope() uint32 { return 0 }

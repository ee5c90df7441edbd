package testscripts

import (
	"archive/tar"
	"bufio"
	"io"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

func TestPackPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	m := scratch.New(t, bin)
	m.Write("project/stack.hcl", `stack "demo" {}`)
	// Each pack is endless, so only a limit can stop mcpm from reading.
	for refusal, size := range map[string]int64{"more than 200000 entries": 0, "64 GiB, the most": 65 << 30} {
		pack, to := io.Pipe()
		go func() {
			const header = `{"format_version": 1}`
			buffered := bufio.NewWriterSize(to, 64<<10)
			archive := tar.NewWriter(buffered)
			err := archive.WriteHeader(&tar.Header{Name: "mcpm-pack.json", Size: int64(len(header))})
			if err == nil {
				_, err = io.WriteString(archive, header)
			}
			for zeros := make([]byte, 64<<10); err == nil; {
				err = archive.WriteHeader(&tar.Header{Name: "filler", Size: size})
				for err == nil && size > 0 {
					_, err = archive.Write(zeros)
				}
			}
		}()
		command := m.Command("mcpm", "store", "unpack", "/dev/stdin")
		command.Stdin = pack
		if output, status := m.Run(command); status != 1 || !strings.Contains(output, refusal) {
			t.Errorf("exit status %d, want %q in:\n%s", status, refusal, output)
		}
		_ = pack.Close()
	}
}

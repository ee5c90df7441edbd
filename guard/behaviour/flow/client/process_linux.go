package client

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
	"strings"
)

// inspect describes the running process with this id.
func inspect(id int) (process, error) {
	path := fmt.Sprintf("/proc/%d/stat", id)
	data, err := os.ReadFile(path)
	if err != nil {
		return process{}, err
	}
	// The name is in brackets, and may contain any character. The indexes count from the field after it.
	const parentField, startField = 1, 19
	stat := string(data)
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if open < 0 || end < open || len(fields) <= startField {
		return process{}, fmt.Errorf("%s has an unknown format", path)
	}
	parent, parentErr := strconv.Atoi(fields[parentField])
	started, startErr := strconv.ParseUint(fields[startField], 10, 64)
	return process{name: stat[open+1 : end], parent: parent, started: started}, errors.Join(parentErr, startErr)
}

// scope tells apart the boots and containers that share a home folder, since each counts ids and times from the start.
func scope() uint32 {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // What is missing is missing for every process.
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return crc32.ChecksumIEEE(append(boot, namespace...))
}

package store

import (
	"strconv"

	"golang.org/x/sys/windows/registry"
)

// bootID identifies the current boot of the operating system. It returns "" if that is unknown.
func bootID() string {
	const counters = `SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters`
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, counters, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer func() { _ = key.Close() }()
	id, _, err := key.GetIntegerValue("BootId")
	if err != nil {
		return ""
	}
	return strconv.FormatUint(id, 10)
}

package internet

import (
	"net/netip"
	"testing"
)

func TestContains(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {
			"203.0.113.7", "100.128.0.1", "172.32.0.1", "2001:db8::1", "::ffff:203.0.113.7", "64:ff9b::203.0.113.7",
			"2002:cb00:7107::1",
		},
		false: {
			"0.0.0.0", "0.1.2.3", "10.0.0.5", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.16.0.1", "192.168.1.1",
			"198.18.0.1", "224.0.0.1", "255.255.255.255",
			"::", "::1", "fc00::1", "fe80::1", "fe80::1%lo", "fec0::1", "ff02::1", "2001::1",
			"::ffff:10.0.0.5", "::10.0.0.5", "64:ff9b::127.0.0.1", "64:ff9b:1::1", "2002:a00:5::1",
		},
	} {
		for _, address := range addresses {
			if Contains(netip.MustParseAddr(address)) != want {
				t.Errorf("Contains(%s): want %t", address, want)
			}
		}
	}
}

package egress

import (
	"net/netip"
	"sync"
)

// The sandbox's DNS server answers with made-up addresses, which are in 28.1.0.0/16. That range is not reserved, so a
// server that refuses to fetch from private addresses accepts it, and it belongs to a government network with no
// services on the internet.
const (
	madeUpFirstByte, madeUpSecondByte = 28, 1
	maxNames                          = 1 << 16
)

// addressBook assigns a made-up address to each host name. When it is full, it reuses the oldest address.
type addressBook struct {
	mutex     sync.Mutex
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	// count is how many addresses have been assigned, including those that were reused.
	count int
}

func (b *addressBook) addressOf(name string) netip.Addr {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if address, known := b.addresses[name]; known {
		return address
	}
	if b.count == 0 {
		b.addresses, b.names = map[string]netip.Addr{}, map[netip.Addr]string{}
	}
	b.count++
	number := b.count % maxNames
	address := netip.AddrFrom4([4]byte{madeUpFirstByte, madeUpSecondByte, byte(number >> 8), byte(number)})
	delete(b.addresses, b.names[address])
	b.addresses[name], b.names[address] = address, name
	return address
}

// nameOf returns the name that has a made-up address, or else the address as text.
func (b *addressBook) nameOf(address netip.Addr) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if name, known := b.names[address]; known {
		return name
	}
	return address.String()
}

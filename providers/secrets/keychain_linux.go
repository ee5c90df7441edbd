package secrets

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"
)

// findKeychain looks for a Secret Service on the session's D-Bus, and returns the address of that bus. It never starts
// a bus.
func findKeychain(ctx context.Context) (bus string, found bool) {
	bus = os.Getenv(busVariable)
	if dir := os.Getenv("XDG_RUNTIME_DIR"); bus == "" && dir != "" {
		bus = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := dbus.Connect(bus, dbus.WithContext(ctx))
	if err != nil {
		return "", false
	}
	defer func() { _ = conn.Close() }()
	for _, method := range []string{"org.freedesktop.DBus.ListNames", "org.freedesktop.DBus.ListActivatableNames"} {
		var names []string
		if conn.BusObject().CallWithContext(ctx, method, 0).Store(&names) == nil &&
			slices.Contains(names, "org.freedesktop.secrets") {
			return bus, true
		}
	}
	return "", false
}

package confine

import (
	"errors"
	"os"
	"slices"
	"testing"
)

func TestNotWorldReadable(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.MkdirAll("etc/app/keys", 0o700), os.Chmod("etc", 0o755), os.Chmod("etc/app", 0o755),
		os.WriteFile("etc/app/keys/a", nil, 0o600), os.WriteFile("etc/app/login", nil, 0o640),
		os.WriteFile("etc/open", nil, 0o600), os.Chmod("etc/open", 0o644), os.Symlink("open", "etc/link"),
	)
	if got := notWorldReadable("etc"); err != nil || !slices.Equal(got, []string{"etc/app/keys", "etc/app/login"}) {
		t.Errorf("notWorldReadable() = %v (%v), want etc/app/keys and etc/app/login", got, err)
	}
}

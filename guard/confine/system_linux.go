package confine

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine/jail"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

const (
	tmpPath    = "/tmp"
	devShmPath = "/dev/shm"
)

// runtimeFiles are the system paths that the strict tier exposes: programs, libraries and the settings that they read.
var runtimeFiles = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu
	/etc/alternatives /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d
	/etc/ld-musl-x86_64.path /etc/ld-musl-aarch64.path
	/etc/localtime /etc/timezone /etc/locale.alias /etc/os-release /etc/mime.types /etc/fonts
	/etc/protocols /etc/services /etc/gai.conf
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
	/etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf /var/lib/ca-certificates
	/etc/java /etc/java-11-openjdk /etc/java-17-openjdk /etc/java-21-openjdk /etc/java-25-openjdk`)

// exposedInRun are the paths that the standard tier exposes in /run, which is otherwise empty.
var exposedInRun = []string{"/run/current-system/sw"}

// rootSecrets lists extra paths to hide when mcpm runs as root. Only their permissions protect them, and those do
// not stop their owner, even without capabilities.
func rootSecrets(tier stack.Tier) []string {
	if os.Geteuid() != 0 {
		return nil
	}
	secrets := strings.Fields(`
		/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/security/opasswd /etc/sudoers /etc/sudoers.d
		/etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/krb5.keytab /etc/letsencrypt /etc/wireguard
		/etc/NetworkManager/system-connections /etc/credstore /var/backups /var/lib/sss`)
	if tier == stack.Project || tier == stack.Standard {
		secrets = append(secrets, notWorldReadable("/etc")...)
	}
	return secrets
}

// notWorldReadable returns the files and folders below top that other users may not read.
func notWorldReadable(top string) (paths []string) {
	const othersRead = 0o004
	_ = filepath.WalkDir(top, func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // What root cannot list here, the sandboxed program cannot list either.
		}
		if info, err := found.Info(); err == nil && info.Mode()&othersRead == 0 {
			paths = append(paths, path)
			if found.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}

// privateMounts replace the machine's own mounts in every tier.
var privateMounts = []jail.Mount{
	{Kind: jail.Proc, Path: "/proc"},
	{Kind: jail.Scratch, Path: tmpPath},
	{Kind: jail.Empty, Path: "/dev"},
	{Kind: jail.Scratch, Path: devShmPath},
	{Kind: jail.Device, Path: "/dev/null", Source: "/dev/null"},
	{Kind: jail.Device, Path: "/dev/zero", Source: "/dev/zero"},
	{Kind: jail.Device, Path: "/dev/random", Source: "/dev/random"},
	{Kind: jail.Device, Path: "/dev/urandom", Source: "/dev/urandom"},
	{Kind: jail.Terminals, Path: "/dev/pts"},
	{Kind: jail.Link, Path: "/dev/ptmx", Source: "pts/ptmx"},
	{Kind: jail.Link, Path: "/dev/fd", Source: "/proc/self/fd"},
	{Kind: jail.Link, Path: "/dev/stdin", Source: "/proc/self/fd/0"},
	{Kind: jail.Link, Path: "/dev/stdout", Source: "/proc/self/fd/1"},
	{Kind: jail.Link, Path: "/dev/stderr", Source: "/proc/self/fd/2"},
}

// addSystemDatabases adds the files in /etc that programs use to look up users and hosts.
func (v *view) addSystemDatabases(sandbox Sandbox) {
	hostname, _ := os.Hostname()
	// If the machine's own name is a listed host, leave it out of /etc/hosts, so that the sandbox's DNS server answers
	// for it.
	if slices.ContainsFunc(sandbox.Network, func(p host.Pattern) bool { return strings.EqualFold(p.Name, hostname) }) {
		hostname = ""
	}
	hosts := fmt.Sprintln(loopbackAddress, "localhost", cmp.Or(sandbox.FakeHost.Hostname, hostname))

	uid, gid, user := os.Geteuid(), os.Getegid(), "mcpm"
	if uid == 0 {
		user = "root"
	}
	home := v.home
	if strings.ContainsAny(home, ":\n") {
		home = "/" // These characters would break the format of /etc/passwd.
	}
	for path, text := range map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", user, uid, gid,
			home),
		"/etc/group":         fmt.Sprintf("%s:x:%d:\nnogroup:x:65534:\n", user, gid),
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
		"/etc/resolv.conf":   fmt.Sprintf("nameserver %s\nsearch .\n", resolverAddress.Addr()),
		"/etc/hosts":         hosts,
	} {
		v.addMount(jail.Text, path, text)
	}
}

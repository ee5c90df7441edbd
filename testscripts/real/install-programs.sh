#!/bin/sh
# Installs the Debian packages that the real tests need, and those without which other tests skip.
set -eu

missing=
for pair in dbus-run-session:dbus gnome-keyring-daemon:gnome-keyring secret-tool:libsecret-tools \
	ip:iproute2 unshare:util-linux strace:strace g++:g++ make:make bwrap:bubblewrap \
	podman:podman runc:runc catatonit:catatonit docker-registry:docker-registry setpriv:util-linux chromium:chromium \
	curl:curl zsh:zsh fish:fish man:man-db dpkg:dpkg openssl:openssl \
	script:bsdutils flock:util-linux mount:mount tar:tar /usr/bin/git:git /usr/bin/python3:python3; do
	PATH=$PATH:/usr/sbin command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair##*:}"
done
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	echo "The tests need the programs in these Debian packages:$missing" >&2
	exit 1
fi
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086 # One word a package.
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

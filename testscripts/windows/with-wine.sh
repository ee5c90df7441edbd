#!/bin/sh
# Runs a command with a new Windows machine, which is deleted afterwards. $1 is the folder that install-wine.sh filled.
#
# The command finds a program "wine" on its PATH, which runs a Windows program on that machine, and "clean-wine", which
# also empties the environment. MCPM_TEST_PROFILE is the Linux path of the Windows user's folder. The folder bin in
# there is on the Windows PATH.
set -eu
installed=$1
shift

scratch=$(mktemp -d)
user='Zoë Smith'
mkdir "$scratch/bin" "$scratch/prefix"
cat >"$scratch/settings" <<END
export HOME='$scratch' USER='$user' LANG=C.UTF-8 WINEPREFIX='$scratch/prefix' WINEDEBUG=-all
export WINEPATH='Z:$installed/node;C:/users/$user/bin' WINEDLLOVERRIDES=mscoree,mshtml= PATH=/usr/bin:/bin
# This Wine crashes if TMPDIR is set.
unset TMPDIR
END
# Node fails if it is handed a Unix pipe, so the program's input and output go through files.
cat >"$scratch/bin/wine" <<END
#!/bin/sh
. '$scratch/settings'
streams=\$(mktemp -d '$scratch/streams.XXXXXX')
cat >"\$streams/in"
'$installed/usr/lib/wine/wine64' "\$@" <"\$streams/in" >>"\$streams/out" 2>>"\$streams/err"
status=\$?
cat "\$streams/out"
cat "\$streams/err" >&2
exit \$status
END
printf '#!/bin/sh\nexec env -i "%s" "$@"\n' "$scratch/bin/wine" >"$scratch/bin/clean-wine"
chmod +x "$scratch"/bin/*

# shellcheck disable=SC2016 # The inner shell expands these.
wineserver() { env -i sh -c '. "$1"; exec "$2" "$3"' sh "$scratch/settings" "$installed/usr/lib/wine/wineserver" "$1"; }
trap 'wineserver -k || true; wineserver -w; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
wineserver -p
"$scratch/bin/clean-wine" wineboot --init </dev/null >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2; exit 1; }

PATH=$scratch/bin:$PATH MCPM_TEST_PROFILE="$scratch/prefix/drive_c/users/$user" "$@"

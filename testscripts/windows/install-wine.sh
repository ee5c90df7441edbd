#!/bin/sh
# Unpacks Wine and Node for Windows into the folder $1, and installs nothing on the machine itself.
# $2 is micromamba's root folder.
#
# npm.cmd needs Wine 10, which Debian has from release 13. That release's C library is unpacked beside it, so that an
# older Debian can run it too.
set -eu
target=$1
mamba=$2

rm -rf "$target"
mkdir -p "$target/apt/lists/partial" "$target/apt/sources"
cd "$target/apt"

# The machine's own list names the mirror to use.
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
sed "s/$release/trixie/g" /etc/apt/sources.list.d/debian.sources >sources/debian.sources
private_apt() {
	apt-get -qq -o Dir::Etc::sourcelist=- -o Dir::Etc::sourceparts="$PWD/sources" -o Dir::State::lists="$PWD/lists" \
		-o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update
private_apt download wine wine64 libwine libz-mingw-w64 libc6 libgcc-s1 libunwind8 liblzma5 patchelf libstdc++6
for package in *.deb; do
	dpkg -x "$package" "$target"
done
cd "$target"
rm -r apt

libraries=$target/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
mv usr/lib/wine/wineserver64 usr/lib/wine/wineserver
for program in wine64 wineserver; do
	"$loader" --library-path "$libraries" usr/bin/patchelf \
		--set-interpreter "$loader" --force-rpath --set-rpath "$libraries" "usr/lib/wine/$program"
done
# Away from /usr, Wine looks for its data one folder deeper than Debian puts it.
ln -s . usr/share/wine/wine

# Debian's installation script would make this copy. Wine takes a library for its own by the text at byte 64.
zlib=$libraries/wine/x86_64-windows/zlib1.dll
cp usr/x86_64-w64-mingw32/lib/zlib1.dll "$zlib"
printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none

micromamba create -qy -r "$mamba" -p "$target/node" --platform win-64 -c conda-forge nodejs=22
# Wine prints the comment on the first line, which would land in the JSON that npm writes.
sed -i 1d node/npm.cmd

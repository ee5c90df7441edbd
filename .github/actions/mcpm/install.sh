#!/usr/bin/env bash
# Downloads the archive at URL, and puts its mcpm on the PATH only if the archive has the digest SHA256.
set -euo pipefail

if [[ -z $URL || ! $SHA256 =~ ^[0-9a-f]{64}$ ]]; then
	echo "::error::Write the address of mcpm's archive into url, and its digest from checksums.txt into sha256."
	exit 1
fi
folder=$(mktemp -d "$RUNNER_TEMP/mcpm.XXXXXX")
curl --fail --silent --show-error --location --retry 3 --output "$folder/archive" --url "$URL"
digest=$(openssl dgst -sha256 -r "$folder/archive" | cut -d' ' -f1)
if [[ $digest != "$SHA256" ]]; then
	echo "::error::mcpm's archive has the digest $digest, not $SHA256. Check both against the release's checksums.txt."
	exit 1
fi
tar -xzf "$folder/archive" -C "$folder" --strip-components 1
"$folder/mcpm" version
echo "$folder" >>"$GITHUB_PATH"

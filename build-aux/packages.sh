#!/bin/sh
# Installs those of the named Debian packages that are missing, or fails and says which they are.
set -eu

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Check that you have the equivalents of: $*" >&2
    exit 1
fi

missing=
for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "Installing$missing"
# One unreachable third-party source fails the update, yet leaves the other lists usable.
as_root apt-get -qq update || true
# shellcheck disable=SC2086 # one word for each package
if ! as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 install --no-install-recommends $missing >/dev/null; then
    echo "Could not install packages. As root, run: apt-get install$missing" >&2
    exit 1
fi

#!/usr/bin/env bash
# Prints the directory that holds the libraries for the Windows build, which it first builds if the
# cache has none from these recipes.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
recipes=$(cat "$here"/{libraries.sh,toolchain.cmake,libraries/CMakeLists.txt} /etc/os-release |
    sha256sum | cut -c1-12)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/framewake/windows-$recipes
if [[ ! -d $prefix ]]; then
    echo "building the libraries for Windows from the system's source packages, into $prefix" >&2
    mkdir -p "${prefix%/*}"
    work=$(mktemp -d "$prefix.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    {
        "$here/fetch.sh" "$work" libuv1 mbedtls protobuf-c libzstd xxhash yajl sqlite3 xz-utils &&
            cmake -G Ninja -S "$here/libraries" -B "$work/build" -DSOURCES="$work" \
                --toolchain "$here/toolchain.cmake" &&
            cmake --build "$work/build" &&
            cmake --install "$work/build" --prefix "$work/prefix"
    } >"$work/log" 2>&1 || { tail -n 40 "$work/log" >&2 && exit 1; }
    mv -T "$work/prefix" "$prefix" || [[ -d $prefix ]]
fi
echo "$prefix"

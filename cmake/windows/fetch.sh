#!/usr/bin/env bash
# fetch.sh DIRECTORY PACKAGE...: unpacks each Debian source package, with the distribution's patches,
# as DIRECTORY/PACKAGE. It uses a private copy of the machine's apt sources, and needs no root.
set -euo pipefail
mkdir -p "$1"
cd "$1"
shift
apt=$PWD/.apt
rm -rf "$apt"
mkdir -p "$apt"/{sources,lists/partial,cache}
for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    grep -qs 'debian\|ubuntu' "$file" || continue
    sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$apt/sources/${file##*/}"
done
options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$apt/sources"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o "APT::Sandbox::User=$(id -un)")
apt-get "${options[@]}" update || echo "going on with the source lists that arrived"
for package; do
    rm -rf "$package" "$apt/download"
    mkdir "$apt/download"
    # The newest that the mirror really has.
    for version in $(apt-cache "${options[@]}" showsrc --only-source "$package" |
        sed -n 's/^Version: //p' | sort -ruV); do
        (cd "$apt/download" &&
            apt-get "${options[@]}" source --only-source --download-only "$package=$version") && break
    done
    dpkg-source -q --no-copy -x "$apt"/download/*.dsc "$package" 2>"$apt/log" ||
        { cat "$apt/log" >&2 && exit 1; }
done
rm -rf "$apt"

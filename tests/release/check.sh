#!/usr/bin/env bash
# check.sh [source] [deb] [compose] [image] [tests]: docs/developing.md says what each step does.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=${here%/tests/release}
clean_root=${FRAMEWAKE_CLEAN_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/framewake/bookworm}
deb=$clean_root.deb

# inside ROOT USER COMMAND...: in that user's home, with nothing of this environment. The mounts
# exist only for the command, so removing ROOT can never reach through them.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount --bind "$1" "$1"
        mount -t proc proc "$1/proc"; mount -t sysfs sysfs "$1/sys"; mount --rbind /dev "$1/dev"
        exec env -i "$(command -v chroot)" "$1" /bin/su --login "$2" -c "$3"' \
        - "$1" "$2" "${*:3}" </dev/null
}

# new_machine ROOT: a copy of the clean root with one ordinary user.
new_machine() {
    cp -a "$clean_root" "$1"
    cp /etc/hosts /etc/resolv.conf "$1/etc"
    # Behind a company's proxy, npm needs the certificates that this machine has been given.
    [[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$1/usr/local/share"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/no-syncs"
    install -m 755 -t "$1/usr/local/bin" "$here/use.sh"
    inside "$1" root 'useradd --create-home --shell /bin/bash user && apt-get -qq update'
}

readme_block() {
    awk '/^```/ { inside = $0 == "```sh" && !seen++; next } inside' "$work/source/README.md"
}

# clone_into ROOT
clone_into() {
    inside "$1" root 'apt-get -qq install --no-install-recommends git >/dev/null'
    git -C "$work/source" bundle create -q "$1/framewake.bundle" HEAD
    inside "$1" user 'git -c advice.detachedHead=false clone -q /framewake.bundle framewake'
}

# allow_sudo ROOT
allow_sudo() {
    inside "$1" root 'apt-get -qq install sudo >/dev/null &&
        echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user'
}

check_source() {
    local root=$work/from-source
    new_machine "$root"
    clone_into "$root"
    (inside "$root" user framewake/run demo 2>&1 || true) | grep 'there is no sudo; as root, install'
    allow_sudo "$root"
    inside "$root" user "set -e; cd framewake; $(readme_block | grep -v '^\./run test')
        sudo ./run demo --frames 60
        ./run package deb"
    cp "$root"/home/user/framewake/build/*.deb "$deb"
    rm -rf "$root/home/user/framewake"
    inside "$root" user use.sh
    inside "$root" root use.sh
}

check_tests() {
    local root=$work/for-tests
    new_machine "$root"
    clone_into "$root"
    allow_sudo "$root"
    inside "$root" user 'cd framewake && ./run test'
}

check_deb() {
    local root=$work/from-deb
    [[ -e $deb ]] || { echo "the step 'source' makes the .deb: run it first" >&2 && exit 1; }
    new_machine "$root"
    cp "$deb" "$root/framewake.deb"
    inside "$root" root 'apt-get -qq install --no-install-recommends /framewake.deb >/dev/null &&
        dpkg --verify framewake'
    inside "$root" user use.sh
    inside "$root" root use.sh
    [[ -z $(find "$root/etc" -name '*framewake*') ]]
    inside "$root" root 'dpkg --purge framewake'
    [[ -z $(find "$root"/{usr,etc} -name '*framewake*') ]]
}

# Compose 2 leaves out the services of a profile that is not named. Compose 1 lets a service depend
# on one whose profile is off, until it is started.
check_compose() {
    docker-compose -f "$work/source/docker/compose.yaml" --profile bucket config |
        yq . >"$work/compose.json"
    jq -e '.services | (map_values(select(.profiles == ["bucket"])) | keys) as $bucket
        | $bucket == ["bucket-server", "make-bucket", "storage"]
          and all(.[] | select(.profiles | not) | .depends_on // {} | keys[]; IN($bucket[]) | not)' \
        "$work/compose.json" >/dev/null ||
        { echo "the profile 'bucket' has other services, or the rest need it" >&2 && exit 1; }
}

check_image() {
    local base
    check_compose
    export STORAGE_DRIVER=vfs BUILDAH_ISOLATION=chroot CONTAINERS_STORAGE_CONF=$work/storage.conf
    printf '[storage]\ndriver = "vfs"\ngraphroot = "%s"\nrunroot = "%s"\n' "$work/images" "$work/run" \
        >"$CONTAINERS_STORAGE_CONF"
    base=$(buildah from scratch)
    buildah add --quiet "$base" "$clean_root" /
    buildah commit --quiet --rm "$base" localhost/clean-root
    buildah build --pull-never --build-arg BASE=localhost/clean-root -t framewake \
        -f "$work/source/docker/Dockerfile" "$work/source"
    # The services end with these namespaces, and see no other process or network.
    unshare --net --pid --fork --kill-child --mount-proc "$here/services.sh" "$work"
}

steps=("$@")
(($#)) || steps=(source deb image)
for step in "${steps[@]}"; do
    declare -F "check_$step" >/dev/null || { echo "the steps are: source deb compose image tests" >&2 && exit 2; }
done
if [[ ! -d $clean_root ]]; then
    rm -rf --one-file-system "$clean_root.part"
    mkdir -p "$clean_root.part"
    debootstrap --variant=minbase bookworm "$clean_root.part"
    mv "$clean_root.part" "$clean_root"
fi
work=$(mktemp -d "$clean_root.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
git -c safe.directory="$checkout" -C "$checkout" bundle create -q "$work/bundle" HEAD
git -c advice.detachedHead=false clone -q "$work/bundle" "$work/source"
for step in "${steps[@]}"; do
    echo "release-check: $step"
    "check_$step"
done
echo "release-check: passed: ${steps[*]}"

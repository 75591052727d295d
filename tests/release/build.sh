#!/usr/bin/env bash
# Builds each commit of commits.txt from this repository's history, once, in DIR/COMMIT.
#
#   build.sh DIR
set -euo pipefail

here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
releases=$(realpath -m "$1")

refuse() {
    echo "tests/release/build.sh: $*" >&2
    exit 2
}

# A release gets only the settings that find this machine's compiler and libraries. The others, and
# the caller's MAKEFLAGS, are meant for this tree.
settings=(PATH="$PATH" ${UCX_PREFIX:+UCX_PREFIX="$(realpath "$UCX_PREFIX")"})
for name in CC CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH HOME TMPDIR; do
    [[ ! ${!name-} ]] || settings+=("$name=${!name}")
done

build() {
    local commit=$1 tree=$releases/$1
    git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null ||
        refuse "this clone lacks the released commit $commit. Run 'git fetch --unshallow', or" \
            "fetch it from a clone that has it; in Azure Pipelines, check out with 'fetchDepth: 0'"
    echo "Building the release ${commit:0:7} in $tree"
    rm -rf "$tree"
    mkdir -p "$tree"
    git -C "$root" archive "$commit" | tar -xm -C "$tree"
    env -i "${settings[@]}" make -s -C "$tree" -j"$(nproc)" CUDA=0 all
    touch "$tree/built"
}

if [[ ! -e $root/.git ]]; then
    echo "No release is built: this is not a git checkout, so the compatibility tests will skip."
    exit 0
fi
git -C "$root" rev-parse --git-dir >/dev/null || refuse "git cannot read this checkout"

mapfile -t commits < <(awk 'NF && !/^#/ { print $1 }' "$here/commits.txt")
for commit in "${commits[@]}"; do
    [[ $commit =~ ^[0-9a-f]{40}$ ]] || refuse "commits.txt: '$commit' is not a full hash"
    [[ -e $releases/$commit/built ]] || build "$commit"
done

# For the tests of docs/compatibility.md: runs one command with a release's tools and with today's,
# and holds today's result to the release's. Load it after common.bash.
# shellcheck shell=bash

RELEASE_TESTS=$ROOT/tests/release
# Debian's and Fedora's own Python, which has their yaml module.
PYTHON=(/usr/bin/python3 -B)

is_checkout() {
    [[ -e $ROOT/.git ]]
}

# for_each_release COMMAND...: each time in a new folder, with RELEASE set to the release's tree and
# RELEASE_BIN to its programs. It fails if `compare` has found a difference.
for_each_release() {
    local commit commits top=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}
    is_checkout || skip "the releases come from git's history, and this is not a git checkout"
    mapfile -t commits < <(awk 'NF && !/^#/ { print $1 }' "$RELEASE_TESTS/commits.txt")
    ((${#commits[@]} > 0))
    DIFFERENCES=$top/differences
    for commit in "${commits[@]}"; do
        export RELEASE=$BUILD/release/$commit RELEASE_BIN=$BUILD/release/$commit/build/bin
        if [[ ! -e $RELEASE/built ]]; then
            echo "The release $commit is not built: run make released-programs." >&2
            return 1
        fi
        mkdir -p "$top/$commit"
        cd "$top/$commit" || return
        "$@"
    done
    if [[ -s $DIFFERENCES ]]; then
        head -n 100 "$DIFFERENCES" >&2
        echo "Each line breaks compatibility, unless it corrects a wrong result of the release." \
            "Those go into tests/release/corrections.txt." >&2
        return 1
    fi
}

# use_side released|today: sets TREE and PROGRAMS.
use_side() {
    TREE=$ROOT PROGRAMS=$BIN
    [[ $1 == today ]] || TREE=$RELEASE PROGRAMS=$RELEASE_BIN
}

# path_of TOOL: on the side in use.
path_of() {
    case $1 in
    run_io_demo.sh) echo "$TREE/scripts/run_io_demo.sh" ;;
    io_wire_compat) echo "$TREE/scripts/wire-compat.sh" ;;
    *) echo "$PROGRAMS/$1" ;;
    esac
}

# tool TOOL ARGUMENT...: on the side in use. The scripts find their programs through BUILD.
tool() {
    BUILD=${PROGRAMS%/bin} timeout --foreground 120 "$(path_of "$1")" "${@:2}"
}

# on_side SIDE COMMAND...: in a new folder named SIDE, which gets `status`, `stdout` and `stderr`.
on_side() {
    local code=0
    use_side "$1"
    rm -rf "$1"
    mkdir "$1"
    (cd "$1" && "${@:2}") </dev/null >"$1/stdout" 2>"$1/stderr" 3>&- || code=$?
    echo "$code" >"$1/status"
}

# ended_with SIDE GLOB: its status.
ended_with() {
    # shellcheck disable=SC2053
    [[ $(<"$1/status") == $2 ]] || {
        echo "$1 ended with status $(<"$1/status"), not $2:" >&2
        tail -n 30 "$1/stdout" "$1/stderr" >&2
        return 1
    }
}

# both STATUS COMMAND...: on each side. STATUS is a glob for the release's, which shows that the
# test asks what it means to ask. Today's is left to `compare`.
both() {
    on_side released "${@:2}"
    ended_with released "$1"
    on_side today "${@:2}"
}

# compare VIEW SUBJECT: notes where ./today falls short of ./released; see tests/release/views.py.
compare() {
    "${PYTHON[@]}" "$RELEASE_TESTS/compare.py" "$RELEASE_TESTS/corrections.txt" "$@" >>"$DIFFERENCES"
}

# same_verdict STATUS SUBJECT ARGUMENT...: from both analyzers.
same_verdict() {
    both "$1" tool io_analyzer --azure --out out "${@:3}"
    compare verdict "$2"
}

# same_plan SUBJECT SCENARIO [ARGUMENT...]: from both runners.
same_plan() {
    both 0 tool io_run --dry-run "${@:2}"
    compare plan "$1"
}

# released_synthetic_run DIR [KEY=VALUE...]: see synthetic-run.awk.
released_synthetic_run() {
    local settings=() setting
    for setting in "${@:2}"; do settings+=(-v "$setting"); done
    mkdir "$1"
    awk -v dir="$1" "${settings[@]}" -f "$RELEASE/tests/lib/synthetic-run.awk"
}

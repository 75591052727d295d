#!/usr/bin/env bats
# The means of the other files: what a comparison lets through, and where the releases come from.

load ../../lib/common
load ../../lib/release

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    : >corrections
}

# differences VIEW RELEASED_OUTPUT TODAYS_OUTPUT
differences() {
    export RELEASE=$PWD/1234567890 RELEASE_BIN=$PWD/1234567890/build/bin
    on_side released echo "$2"
    on_side today echo "$3"
    "${PYTHON[@]}" "$RELEASE_TESTS/compare.py" corrections "$1" it
}

@test "fields and words may be added, but not lost or changed" {
    run -0 differences output '{"a": {"b": [1]}}' '{"c": 1, "a": {"b": [1.0], "d": 2}}'
    [[ -z $output ]]
    run -0 differences output '{"a": {"b": [1]}, "c": 1, "d": 1}' '{"a": {"b": [2, 3]}, "c": true}'
    [[ $output == '1234567 output it: a.b: had 1 items, has 2
1234567 output it: a.b[0]: was 1, is 2
1234567 output it: c: was 1, is true
1234567 output it: d: was 1, is gone' ]]
    run -0 differences timeline ' 1 2.5 link a' ' 1 new 2.5 link a more'
    [[ -z $output ]]
    run -0 differences timeline ' 1 2.5 link a' ' 1 2.6 link a'
    [[ $output == *'faults[0]: lost "2.5"' ]]
    run -1 differences timeline 'no rows' 'no rows'
}

@test "a correction excuses only its own difference, and needs a reason" {
    printf '%s\n' 'It was wrong.' '    1234567 output it: a[*]: was 1, is 2' >corrections
    run -0 differences output '{"a": [1, 1], "b": 1}' '{"a": [2, 3], "b": 2}'
    [[ $output == '1234567 output it: a[1]: was 1, is 3
1234567 output it: b: was 1, is 2' ]]
    printf '%s\n' '' '    1234567 output it: b: *' >>corrections
    run -1 differences output '{"a": 1}' '{"a": 1}'
    [[ $output == *'corrections:4: a correction needs its reason'* ]]
}

@test "a source archive skips the tests, and a clone without the history is told what to do" {
    mkdir -p copy/tests/full
    cp -r "$ROOT"/tests/{lib,release} copy/tests/
    cp -r "$ROOT/tests/full/release" copy/tests/full/
    run -0 copy/tests/release/build.sh built
    [[ $output == *"not a git checkout"* && ! -e built ]]
    run -0 env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" BUILD="$BUILD" IODEMO_SANDBOX=1 \
        bats --tap copy/tests/full/release/runs.bats
    [[ ${lines[-1]} == 'ok '*'# skip '*'not a git checkout' ]]

    git init -q copy
    run -2 copy/tests/release/build.sh built
    [[ $output == *"git fetch --unshallow"* ]]
}

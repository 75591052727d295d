#!/usr/bin/env bats
# tests/run.sh passes only if some test has run.

load ../../lib/common

# run_tests STATUS TAP_LINE...: a test program that prints these lines makes run.sh exit so.
run_tests() {
    local program=$BATS_TEST_TMPDIR/program
    printf '%s\n' '#!/bin/sh' 'cat <<END' "${@:2}" END >"$program"
    chmod +x "$program"
    TEST_LOGS=$BATS_TEST_TMPDIR run "-$1" "$ROOT/tests/run.sh" "$program"
}

@test "a run in which every test skips is no pass" {
    run_tests 3 'ok 1 one # skip no device'
    [[ $output == *"No test has run"* ]]
    run_tests 0 'ok 1 one # skip no device' 'ok 2 two'
    run_tests 1 'ok 1 one # skip no device' 'not ok 2 two'
}

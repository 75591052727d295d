#!/usr/bin/env bash
# Runs cmocka programs and bats files, each in a sandbox of its own, and counts the results.
#
#   run.sh FILE...
#
# It exits with 1 if a test failed, and with 3 if none ran, as when all were skipped.
#
# BUILD         the build folder (build)
# TEST_JOBS     files run at a time (2)
# TEST_FILTER   runs only the bats tests whose names match this regular expression
# TEST_LOGS     where the output of each file is kept (test-logs in the build folder)
# TEST_TIMEOUT  seconds that one file may take (900)
set -euo pipefail

tests=$(cd "$(dirname "$0")" && pwd -P)
BUILD=$(realpath "${BUILD:-$tests/../build}")
export BUILD
results=${TEST_LOGS:-$BUILD/test-logs}
mkdir -p "$results"

# Named after the file's path within tests/ or the build folder.
log_of() {
    local name
    name=$(realpath -m "$1")
    name=${name#"$BUILD"/}
    name=${name#"$tests"/}
    echo "$results/${name//\//-}.tap"
}

run_file() {
    local log status=0 started=$SECONDS command=(env CMOCKA_MESSAGE_OUTPUT=TAP "$1")
    log=$(log_of "$1")
    if [[ $1 == *.bats ]]; then
        command=(bats --tap --timing --print-output-on-failure
            ${TEST_FILTER:+--filter "$TEST_FILTER"} "$1")
    fi
    timeout --foreground -s KILL "${TEST_TIMEOUT:-900}" "$tests/lib/sandbox.sh" "${command[@]}" \
        >"$log" 2>&1 </dev/null || status=$?
    # A crash or a timeout reports no failed test by itself.
    if ((status != 0)) && ! grep -aq '^not ok' "$log"; then
        echo "not ok - $1 ended with status $status" >>"$log"
    fi
    flock "$results" cat <(echo "== $1 ($((SECONDS - started)) s)") "$log"
}

logs=()
for file in "$@"; do
    while (($(jobs -rp | wc -l) >= ${TEST_JOBS:-2})); do wait -n || true; done
    logs+=("$(log_of "$file")")
    rm -f "${logs[-1]}"
    run_file "$file" &
done
wait

awk '/^(not )?ok [0-9].*# (skip|SKIP)/ { skipped++; next }
     /^not ok/ { failed++; print "FAILED: " $0 }
     /^ok [0-9]/ { passed++ }
     END {
         if (!passed && !failed) print "No test has run, so this is no pass."
         printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
         exit failed ? 1 : passed ? 0 : 3
     }' "${logs[@]}" </dev/null

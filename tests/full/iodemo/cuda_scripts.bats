#!/usr/bin/env bats
# What `make test-gpu` and `make bench-gpu` run, on the simulated runtime.

load ../../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "the GPU tests pass on the simulated runtime" {
    # This stands in for the tool: it skips its options, and runs the program.
    mkdir bin
    cat >bin/compute-sanitizer <<'END'
#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift 2; done
case $1 in */kernels) test -x "$1" ;; *) "$@" ;; esac && echo "ERROR SUMMARY: 0 errors"
END
    chmod +x bin/compute-sanitizer
    PATH=$PWD/bin:$PATH GPU_SIMULATED=1 SIMULATED_DEVICES=2 GPU_OPERATIONS=200 TEST_FILTER='' \
        run -0 "$ROOT/tests/gpu/run.sh" test
    [[ ${lines[-1]} == "10 passed, 0 failed" ]]
}

@test "the benchmark runs on the simulated runtime" {
    GPU_SIMULATED=1 BENCH_MIB=2 BENCH_SECONDS=3 BENCH_ROUNDS=1 run "$ROOT/tests/gpu/run.sh" bench
    ((status <= 1))
    [[ $(grep -cE ' GB/s .* target .*: (met|MISSED)$' <<<"$output") == 5 ]]
}

#!/usr/bin/env bats
# Quick tests once more: on the newest UCX, and under ASan and UBSan. And the wire fuzzer.

load ../../lib/common

# passes FILE...: in a run of their own, which bats must not take for part of this one.
passes() {
    env -i PATH="${PATH#"$BATS_LIBEXEC":}" HOME="$HOME" BUILD="$BUILD" TEST_JOBS=1 \
        TEST_LOGS="$BATS_TEST_TMPDIR" ${IODEMO_UCX_CACHE:+IODEMO_UCX_CACHE="$IODEMO_UCX_CACHE"} \
        "${SETTINGS[@]}" "$ROOT/tests/run.sh" "$@" | sed 's/^/| /'
    ((PIPESTATUS[0] == 0))
}

@test "io_demo's tests pass on UCX 1.22.0, against its stock io_demo too" {
    SETTINGS=(TEST_UCX=1.22.0)
    passes "$ROOT"/tests/e2e/iodemo/{stock,traffic,deadlines,input}.bats
}

@test "the unit tests and io_demo's tests pass under ASan and UBSan" {
    # A report ends its process with a status that no test expects. UCX's memory hooks and ASan's
    # cannot share a process.
    SETTINGS=(BUILD="$BUILD/asan" ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
        LSAN_OPTIONS="suppressions=$ROOT/tests/lib/ucx-leaks.supp:print_suppressions=0" UCX_MEM_EVENTS=n)
    mapfile -t units < <(find "$BUILD/asan/unit" -type f)
    passes "${units[@]}" "$ROOT"/tests/e2e/iodemo/{stock,traffic,deadlines,input}.bats
}

@test "io_demo builds against the headers of UCX 1.22.0 without a warning, and runs on it" {
    prefix=$(INSTALL_DEPS=0 "$ROOT/scripts/ucx-prefix.sh" 1.22.0)
    MAKEFLAGS='' make -s -C "$ROOT" BUILD="$BATS_TEST_TMPDIR" UCX_PREFIX="$prefix" CUDA=0 \
        CFLAGS=-Werror io_demo
    LD_LIBRARY_PATH=$prefix/lib run -0 "$BATS_TEST_TMPDIR/bin/io_demo" --info
    [[ $output == *"UCX library:   $prefix/lib/"* ]]
}

@test "the wire decoder takes 300,000 fuzzed messages" {
    cd "$BATS_TEST_TMPDIR"
    run -0 "$BUILD/test-bin/fuzz_wire" -seed=1 -runs=300000 -max_len=600
    [[ $output == *'Done 300000 runs'* ]]
}

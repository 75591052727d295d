# Helpers for the tests that hold message patterns to their sources.

# check_sources [--ucx PREFIX]... LIST...
check_sources() {
    "$ROOT/tests/lib/message_sources.py" --io-demo "$BIN/io_demo" "$@"
}

# check_shipped_sources [--ucx PREFIX]...: the built-in rules, and all shipped allow-lists.
check_shipped_sources() {
    "$BUILD/test-bin/message_rules" >"$BATS_TEST_TMPDIR/rules.json"
    check_sources "$@" "$BATS_TEST_TMPDIR/rules.json" "$ROOT"/configs/allowlists/*.json
}

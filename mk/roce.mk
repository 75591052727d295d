# make test-roce: the tests in the Soft-RoCE lab, which make test-full also runs.

.PHONY: test-roce roce-downloads
FULL_PROGRAMS += roce-downloads

# The tests have no network. Without the second UCX, the test that needs it skips.
roce-downloads:
	@scripts/roce-lab.sh prepare
	@scripts/ucx-prefix.sh 1.22.0 >/dev/null || true

test-roce:
	@scripts/deps.sh common $(TOOL_FOLDERS) test full-roce
	+@$(SUBMAKE) -s all roce-downloads
	@BUILD=$(BUILD) tests/run.sh tests/full/runner/roce.bats

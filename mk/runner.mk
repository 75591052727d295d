# The UCX releases that tests/full/runner/scale.bats runs on.

.PHONY: runner-ucx
FULL_PROGRAMS += runner-ucx
runner-ucx:
	@scripts/ucx-prefix.sh 1.18 >/dev/null
	@scripts/ucx-prefix.sh 1.22.0 >/dev/null

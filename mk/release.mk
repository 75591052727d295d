# make test-release: the tests of docs/compatibility.md, which make test-full also runs.

.PHONY: test-release released-programs
FULL_PROGRAMS += released-programs

released-programs:
	@tests/release/build.sh $(BUILD)/release

test-release:
	@scripts/deps.sh common $(TOOL_FOLDERS) test full-compatibility
	+@$(SUBMAKE) -s all $(SHIM) released-programs
	@$(WITH_UCX) BUILD=$(BUILD) tests/run.sh $(wildcard tests/full/release/*.bats)

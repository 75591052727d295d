# Tests. Other fragments add what their tests need built to TEST_PROGRAMS or FULL_PROGRAMS.

.PHONY: test test-full test-programs full-programs
.SECONDEXPANSION:
FULL_PACKAGES := $(basename $(notdir $(wildcard scripts/packages/full-*.txt)))

test-programs: all $(UNITS) $$(TEST_PROGRAMS)
full-programs: test-programs $$(FULL_PROGRAMS)

test:
	@scripts/deps.sh common $(TOOL_FOLDERS) test
	+@$(SUBMAKE) -s test-programs
	@$(WITH_UCX) BUILD=$(BUILD) tests/run.sh $(UNITS) $(wildcard tests/e2e/*/*.bats)

test-full:
	@scripts/deps.sh common $(TOOL_FOLDERS) test $(FULL_PACKAGES)
	+@$(SUBMAKE) -s full-programs
	@$(WITH_UCX) BUILD=$(BUILD) tests/run.sh $(wildcard tests/full/*/*.bats)

# Linters. Each C file has a stamp, so a second run looks only at what changed.

sources = $(sort $(shell find common $(TOOL_FOLDERS) tests scripts $(wildcard packaging) -type f \( $(1) \)))
LINT_C := $(call sources,-name '*.c')
LINT_HEADERS := $(call sources,-name '*.h')
LINT_FORMAT := $(LINT_C) $(LINT_HEADERS) $(call sources,-name '*.cu')
LINT_SHELL := .ci/run $(call sources,-name '*.sh' -o -name '*.bash' -o -name '*.bats')
LINT_PYTHON := $(call sources,-name '*.py')

.PHONY: lint lint-all lint-format lint-layers lint-shell lint-python format
lint:
	@scripts/deps.sh common $(TOOL_FOLDERS) test lint
	+@$(SUBMAKE) -s -k lint-all
	@echo "lint: clean"

lint-all: lint-format lint-layers lint-shell lint-python $(LINT_C:%=$(BUILD)/lint/%.ok)

lint-format:
	clang-format --dry-run -Werror $(LINT_FORMAT)

lint-layers:
	scripts/lint-layers.sh $(foreach folder,common $(TOOL_FOLDERS),'$(folder) $($(folder)_LAYERS)')

lint-shell:
	shellcheck -x $(LINT_SHELL)

lint-python:
	$(if $(LINT_PYTHON),flake8 $(LINT_PYTHON))

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	$(COMPILE) -Werror -MMD -MP -MT $@ -MF $@.d -S -g0 -o $@.s $< && rm $@.s
	clang-tidy --quiet $< -- $(BASE_CFLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

-include $(wildcard $(LINT_C:%=$(BUILD)/lint/%.ok.d))

format:
	clang-format -i $(LINT_FORMAT)

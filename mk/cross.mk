# make test-cross: the pattern tests, built for aarch64 and run under qemu-user.

.PHONY: test-cross
CROSS_CC  ?= aarch64-linux-gnu-gcc
CROSS_RUN ?= qemu-aarch64
CROSS_SOURCES := tests/unit/iodemo/verify/pattern.c iodemo/verify/pattern.c iodemo/verify/vector.c
CROSS_TEST := $(BUILD)/cross/iodemo_pattern

$(CROSS_TEST): $(CROSS_SOURCES) $(wildcard common/*/*.h iodemo/verify/*.h tests/*/*.h)
	@mkdir -p $(@D)
	$(CROSS_CC) $(BASE_CFLAGS) -Itests/cross -O2 -static -o $@ $(CROSS_SOURCES)

test-cross:
	@scripts/deps.sh cross
	+@$(SUBMAKE) -s $(CROSS_TEST)
	@$(CROSS_RUN) $(CROSS_TEST)

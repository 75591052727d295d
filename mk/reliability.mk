# How far the verdict can be trusted; docs/reliability.md has the figures.
#
# make planted-bugs  [SEED=1]
# make false-alarms  [COUNT=100] [SEED=1] [JOBS=2] [RELEASES="system 1.22.0"]
# make soak          [DURATION=30m] [SEED=1]

SHIM := $(BUILD)/tests/ucp_shim.so
TEST_PROGRAMS += $(SHIM)

# Never sanitized: it stands for UCX, and its leaks and crashes are meant.
$(SHIM): $(wildcard tests/shim/*.[ch]) | $(BUILD)/packages/iodemo
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -fvisibility=hidden \
		-o $@ $(filter %.c,$^) $(UCX_LDFLAGS) -lucp -lucs -ldl -lm

.PHONY: planted-bugs false-alarms soak reliability-programs
planted-bugs false-alarms soak: SEED = 1
false-alarms: COUNT = 100
false-alarms: JOBS = 2
false-alarms: RELEASES = system 1.14 1.16 1.18 1.20 1.22.0
soak: DURATION = 30m

reliability-programs:
	@scripts/deps.sh common $(TOOL_FOLDERS) test full-reliability
	@$(SUBMAKE) -s all $(SHIM)

planted-bugs: reliability-programs
	@BUILD=$(BUILD) SHIM_SEED=$(SEED) SHOW_REASONS=1 tests/run.sh \
		tests/e2e/iodemo/detects.bats $(wildcard tests/full/reliability/planted_*.bats)

false-alarms: reliability-programs
	@python3 -B tests/reliability/false_alarms.py --bin $(BUILD)/bin --count $(COUNT) \
		--seed $(SEED) --jobs $(JOBS) --ucx $(RELEASES)

soak: reliability-programs
	@python3 -B tests/reliability/soak.py --bin $(BUILD)/bin --duration $(DURATION) --seed $(SEED)

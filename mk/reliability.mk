# How far the verdict can be trusted; docs/reliability.md has the figures.
#
# make planted-bugs  [COUNT=300] [SEED=1] [JOBS=14] [RELEASES="system 1.22.0"] [RUN=17]
# make false-alarms  the same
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
planted-bugs false-alarms: COUNT = 300
planted-bugs false-alarms: JOBS =
planted-bugs false-alarms: RUN =
planted-bugs false-alarms: RELEASES = system 1.14 1.16 1.18 1.20 1.22.0
soak: DURATION = 30m

reliability-programs:
	@scripts/deps.sh common $(TOOL_FOLDERS) test full-reliability
	@$(SUBMAKE) -s all $(SHIM) $(BUILD)/test-bin/rig_shim.so

planted-bugs false-alarms: reliability-programs
	@python3 -B tests/reliability/$(subst -,_,$@).py --bin $(BUILD)/bin --count $(COUNT) \
		--seed $(SEED) --ucx $(RELEASES) $(if $(JOBS),--jobs $(JOBS)) $(if $(RUN),--run $(RUN))

soak: reliability-programs
	@python3 -B tests/reliability/soak.py --bin $(BUILD)/bin --duration $(DURATION) --seed $(SEED)

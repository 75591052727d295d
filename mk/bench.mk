# Benchmarks. Run them on an idle machine; docs/performance.md has the method and the figures.

.PHONY: bench bench-throughput bench-responsiveness bench-week
bench:
	@$(MAKE) --no-print-directory -j1 -k bench-throughput bench-responsiveness bench-analyzer bench-week

bench-throughput bench-responsiveness: bench-%:
	@scripts/deps.sh common iodemo test
	+@$(SUBMAKE) -s io_demo
	@ucx=$$(scripts/ucx-prefix.sh 1.22.0) && \
		NEWEST_UCX=$$ucx BUILD=$(abspath $(BUILD)) tests/lib/sandbox.sh tests/bench/$*.sh

FULL_PROGRAMS += $(BUILD)/test-bin/tile
$(BUILD)/test-bin/tile: $(BUILD)/obj/tests/bench/tile.o $(BUILD)/librunner.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(runner_LIBS) $(common_LIBS)

bench-week:
	@scripts/deps.sh common $(TOOL_FOLDERS) test
	+@$(SUBMAKE) -s all $(BUILD)/test-bin/tile
	@python3 -B tests/bench/week.py --build $(BUILD)

# io_analyzer's test program, fuzzers and benchmark.

.PHONY: analyzer-fuzzers bench-analyzer
TEST_PROGRAMS += $(BUILD)/test-bin/analyze_in_order
FULL_PROGRAMS += analyzer-fuzzers

$(BUILD)/test-bin/analyze_in_order: $(BUILD)/obj/tests/lib/analyze_in_order.o \
		$(BUILD)/libanalyzer.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(analyzer_LIBS) $(common_LIBS)

analyzer-fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
		$(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/fuzzers/%,$(wildcard tests/fuzz/analyzer_*.c))

$(BUILD)/fuzzers/analyzer_%: $(BUILD)/obj/tests/fuzz/analyzer_%.o $(BUILD)/libanalyzer.a \
		$(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(analyzer_LIBS) $(common_LIBS)

bench-analyzer: io_analyzer
	BUILD=$(BUILD) scripts/bench-analyzer.sh

# What the tests of message patterns need: the built-in rules as JSON, and UCX releases to search.

.PHONY: messages-ucx
TEST_PROGRAMS += $(BUILD)/test-bin/message_rules
FULL_PROGRAMS += messages-ucx

$(BUILD)/test-bin/message_rules: $(BUILD)/obj/tests/lib/message_rules.o $(BUILD)/libanalyzer.a \
		$(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(analyzer_LIBS) $(common_LIBS)

messages-ucx:
	@for version in 1.14 1.18 1.20 1.22.0; do scripts/ucx-prefix.sh $$version >/dev/null || true; done

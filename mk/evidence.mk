# What the tests of docs/evidence.md need. The shim goes into every tool, so it links no sanitizer.

TEST_PROGRAMS += $(BUILD)/test-bin/rig_shim.so

$(BUILD)/test-bin/rig_shim.so: tests/lib/rig_shim.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl

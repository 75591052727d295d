# What io_demo's tests need built or fetched.

TEST_PROGRAMS += $(BUILD)/test-bin/confused_peer
FULL_PROGRAMS += $(BUILD)/test-bin/fuzz_wire newest-ucx sanitized-programs

$(BUILD)/test-bin/confused_peer: $(BUILD)/obj/tests/lib/confused_peer.o $(BUILD)/libiodemo.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(iodemo_LIBS)

$(BUILD)/test-bin/fuzz_wire: tests/fuzz/iodemo_wire.c $(wildcard iodemo/verify/*.[ch])
	@mkdir -p $(@D)
	clang $(BASE_CFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)

.PHONY: newest-ucx sanitized-programs
newest-ucx:
	scripts/ucx-prefix.sh 1.22.0 >/dev/null

sanitized-programs:
	$(MAKE) BUILD=$(BUILD)/asan SANITIZE=1 CUDA=0 CFLAGS='-O1 -g' test-programs

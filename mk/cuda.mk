# The CUDA plug-in, which is built when nvcc is found, and its tests.
#
# make test-gpu   the tests that need a GPU
# make bench-gpu  the benchmark that needs one
#
# Settings: CUDA=0|1 (never or always build it), NVCC, NVCCFLAGS, CUDA_ARCHS (such as "80 90").

ifndef NVCC
NVCC := $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
endif
NVCC_FOUND := $(if $(NVCC),$(shell command -v $(firstword $(NVCC))))
ifndef CUDA
override CUDA := $(if $(NVCC_FOUND),1,0)
endif
ifneq ($(filter-out 0 1,$(CUDA)),)
$(error CUDA must be 0 or 1, not '$(CUDA)')
endif

CUDA_PLUGIN := $(BUILD)/lib/iodemo/cuda.so
GPU := $(BUILD)/gpu
CUDA_SOURCES := $(wildcard iodemo/cuda/*.c)
BASELINE_SOURCES := tests/gpu/through_host.c iodemo/cuda/device.c
HOST_PATTERN_SOURCES := iodemo/verify/pattern.c iodemo/verify/vector.c
PLUGIN_CFLAGS := -fPIC -fvisibility=hidden

# For a card. The runtime is linked statically, so a host needs only its driver.

# Machine code for the oldest card and for each later generation, and PTX for cards yet to come.
# All come from one PTX, which takes less than half the time of -arch=all-major.
CUDA_ARCHS ?= $(shell $(NVCC) --list-gpu-code | sed 's/sm_//' | sort -n | sed -n '1p; 1!{/0$$/p}')
cuda_targets = $(foreach code,compute_$(firstword $(1)) $(1:%=sm_%), \
	-gencode arch=compute_$(firstword $(1)),code=$(code))
NVCC_COMPILE = $(NVCC) $(NVCCFLAGS) -I. -O2 -g -MMD -MP $(addprefix -Xcompiler=,$(PLUGIN_CFLAGS))
NVCC_LINK = $(NVCC) $(NVCCFLAGS) -cudart static --no-device-link -Xlinker --exclude-libs,ALL
NVCC_HINT = || { echo "'make CUDA=0' builds without the CUDA plug-in." >&2; exit 1; }
card_objects = $(patsubst %,$(BUILD)/obj/card/%.o,$(1))

.PHONY: cuda-plugin have-nvcc
cuda-plugin: $(CUDA_PLUGIN)

have-nvcc:
	$(if $(NVCC_FOUND),,$(error the CUDA plug-in needs nvcc: put it on PATH, or set NVCC))

$(BUILD)/obj/card/%.cu.o: %.cu | have-nvcc
	@mkdir -p $(@D)
	$(NVCC_COMPILE) $(call cuda_targets,$(CUDA_ARCHS)) -lineinfo \
		-Xcompiler=-fno-exceptions,-fno-threadsafe-statics -c -o $@ $< $(NVCC_HINT)

$(BUILD)/obj/card/%.c.o: %.c | have-nvcc
	@mkdir -p $(@D)
	$(NVCC_COMPILE) -D_GNU_SOURCE -Xcompiler=-std=c11,-Wall -c -o $@ $< $(NVCC_HINT)

$(CUDA_PLUGIN): $(call card_objects,$(CUDA_SOURCES) iodemo/cuda/kernel.cu)
$(GPU)/card/through_host.so: $(call card_objects,$(BASELINE_SOURCES) $(HOST_PATTERN_SOURCES))
$(CUDA_PLUGIN) $(GPU)/card/through_host.so:
	@mkdir -p $(@D)
	$(NVCC_LINK) -shared -Xlinker -z,defs,--as-needed -o $@ $^

$(GPU)/card/bandwidth: $(call card_objects,tests/gpu/bandwidth.c $(CUDA_SOURCES) \
		iodemo/cuda/kernel.cu $(HOST_PATTERN_SOURCES))
	@mkdir -p $(@D)
	$(NVCC_LINK) -o $@ $^

# The same sources on the simulated runtime, which needs no toolkit.

SIMULATED_CFLAGS := -Itests/gpu/simulated
SIMULATED_RUNTIME := tests/gpu/simulated/device.c tests/gpu/simulated/streams.c
simulated_objects = $(patsubst %,$(BUILD)/obj/simulated/%.o,$(1) $(SIMULATED_RUNTIME))

$(BUILD)/lint/iodemo/cuda/%.ok: BASE_CFLAGS += $(SIMULATED_CFLAGS)
$(BUILD)/lint/tests/gpu/%.ok: BASE_CFLAGS += $(SIMULATED_CFLAGS)

$(BUILD)/obj/simulated/%.c.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SIMULATED_CFLAGS) $(PLUGIN_CFLAGS) -MMD -MP -c -o $@ $< \
		$(if $(filter %/late.c,$<),,-Diodemo_memory_backend=wrapped_backend)

$(GPU)/simulated/late.so: $(call simulated_objects,tests/gpu/simulated/late.c $(CUDA_SOURCES))
$(GPU)/simulated/through_host.so: $(call simulated_objects,tests/gpu/simulated/late.c \
		$(BASELINE_SOURCES) $(HOST_PATTERN_SOURCES))
$(GPU)/simulated/late.so $(GPU)/simulated/through_host.so:
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^

$(GPU)/simulated/bandwidth: $(call simulated_objects,tests/gpu/bandwidth.c $(CUDA_SOURCES) \
		$(HOST_PATTERN_SOURCES))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(GPU)/kernels: $(BUILD)/obj/tests/gpu/kernels.o $(BUILD)/libiodemo.a $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(iodemo_LIBS) $(common_LIBS) -lcmocka

GPU_PROGRAMS := $(GPU)/kernels $(addprefix $(GPU)/simulated/,late.so through_host.so bandwidth)
ifeq ($(CUDA),1)
all io_demo: $(CUDA_PLUGIN)
GPU_PROGRAMS += $(addprefix $(GPU)/card/,through_host.so bandwidth)
endif
TEST_PROGRAMS += $(GPU_PROGRAMS)

.PHONY: gpu-programs test-gpu bench-gpu
gpu-programs: io_demo $(GPU_PROGRAMS)

test-gpu bench-gpu: %-gpu:
ifeq ($(CUDA),1)
	@scripts/deps.sh common iodemo test
	@$(SUBMAKE) -s gpu-programs
	@BUILD=$(BUILD) tests/gpu/run.sh $*
else
	@echo "$@: skipped: no CUDA plug-in, since $(if $(NVCC_FOUND),CUDA=0,nvcc was not found)"
endif

# make            build the four tools into build/bin/ (installs nothing)
# make io_demo    build one tool; io_analyzer needs no UCX
# make demo       install what is missing, then run the demo
# make test       install what is missing, then run the quick tests
# make test-full  the slow tests
# make lint       formatters, linters and -Werror
#
# Settings: CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX, DESTDIR, UCX_PREFIX (a UCX outside the system),
# BUILD (the output folder), SANITIZE=1 (ASan and UBSan), INSTALL_DEPS=0 (never install packages).

BUILD  ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VERSION := $(file <VERSION)
export INSTALL_DEPS CC

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers
BASE_CFLAGS := -std=c11 -D_GNU_SOURCE -I. -DIODEMO_VERSION='"$(VERSION)"' $(WARNINGS)
ifdef UCX_PREFIX
BASE_CFLAGS += -isystem $(UCX_PREFIX)/include
# The binaries record no path, so goals that run them must point at the library.
WITH_UCX := LD_LIBRARY_PATH=$(UCX_PREFIX)/lib:$(UCX_PREFIX)/lib64$(LD_LIBRARY_PATH:%=:%)
endif
ifeq ($(SANITIZE),1)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
COMPILE = $(CC) $(BASE_CFLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all demo clean
all:

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

$(BUILD)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# $(call library,FOLDER): a folder's files and its layers', but for main.c and the CUDA plug-in, and
# the unit tests under tests/unit/FOLDER/. FOLDER_LIBS holds what it links, and
# scripts/packages/FOLDER.txt the packages behind that.
c_files = $(wildcard $(1)/*.c $(1)/*/*.c)
define library
$(1)_OBJECTS := $$(call objects,$$(filter-out $(1)/main.c $(1)/cuda/%,$$(call c_files,$(1))))
$$($(1)_OBJECTS) $(BUILD)/obj/$(1)/main.o: | $(BUILD)/packages/$(1)
$(BUILD)/lib$(1).a: $$($(1)_OBJECTS)
	rm -f $$@ && $$(AR) qcs $$@ $$^
UNITS += $$(patsubst tests/%.c,$(BUILD)/%,$$(call c_files,tests/unit/$(1)))
$(BUILD)/unit/$(1)/%: $(BUILD)/obj/tests/unit/$(1)/%.o $(BUILD)/lib$(1).a $(BUILD)/libcommon.a
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $$($(1)_LIBS) $$(common_LIBS) -lcmocka
endef

# $(call tool,FOLDER,PROGRAM)
define tool
$(call library,$(1))
TOOL_FOLDERS += $(1)
PROGRAMS += $(BUILD)/bin/$(2)
.PHONY: $(2)
all $(2): $(BUILD)/bin/$(2) $(BUILD)/share/iodemo
$(BUILD)/bin/$(2): $(BUILD)/obj/$(1)/main.o $(BUILD)/lib$(1).a $(BUILD)/libcommon.a
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $$($(1)_LIBS) $$(common_LIBS)
endef

# One message names all that the goal lacks.
WANTS_ALL := $(filter all install,$(or $(MAKECMDGOALS),all))
$(BUILD)/packages/%: scripts/packages/%.txt
	@scripts/deps.sh --check common $* $(if $(WANTS_ALL),$(TOOL_FOLDERS))
	@mkdir -p $(@D) && touch $@

# The tools find their data at ../share/iodemo, in the build folder as in an installed tree.
$(BUILD)/share/iodemo:
	@mkdir -p $(@D)
	ln -sfnr configs $@

common_LAYERS := base options records schedule
common_LIBS := -ljansson -lm -lrt
$(eval $(call library,common))
include $(wildcard */tool.mk)
include mk/test.mk mk/lint.mk
include $(filter-out mk/test.mk mk/lint.mk,$(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# Goals that may install packages do so first, then build in a second make, on all cores.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	@scripts/deps.sh common $(TOOL_FOLDERS)
	+@$(SUBMAKE) -s all
	@$(WITH_UCX) $(BUILD)/bin/io_run configs/scenarios/demo.json

clean:
	rm -rf $(BUILD)

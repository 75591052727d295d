# No run-time path is recorded, so LD_LIBRARY_PATH picks the UCX.
ifdef UCX_PREFIX
UCX_LDFLAGS := $(foreach lib,lib lib64,-L$(UCX_PREFIX)/$(lib) -Wl,-rpath-link,$(UCX_PREFIX)/$(lib))
endif
iodemo_LAYERS := verify process ucx memory cuda connect ops roles
iodemo_LIBS := $(UCX_LDFLAGS) -lucp -luct -lucs -lev -ldl -pthread
$(eval $(call tool,iodemo,io_demo))

injector_LAYERS := base host undo faults modes
injector_LIBS := -lev -lmnl -lrdmacm -libverbs -ldl
$(eval $(call tool,injector,io_injector))

runner_LAYERS := scenario plan remote store examine agent run
runner_LIBS := -lev -ldw -lz
$(eval $(call tool,runner,io_run))
$(BUILD)/obj/runner/run/script.o: runner/run/script_body.bash

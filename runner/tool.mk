runner_LAYERS := scenario plan remote agent run
runner_LIBS := -lev
$(eval $(call tool,runner,io_run))
$(BUILD)/obj/runner/run/script.o: runner/run/script_body.bash

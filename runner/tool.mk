runner_LAYERS := scenario plan remote agent run
runner_LIBS := -lev
$(eval $(call tool,runner,io_run))

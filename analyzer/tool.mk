analyzer_LAYERS := input model checks report
analyzer_LIBS := -lpcre2-8 -lz -pthread
$(eval $(call tool,analyzer,io_analyzer))

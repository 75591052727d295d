/* Files that ship with the tools, found from the running program so that the tree can be moved. */
#pragma once

/* PREFIX/relative, for a program in PREFIX/bin. The caller frees it. */
char *paths_in_prefix(const char *relative);

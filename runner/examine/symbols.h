/* Names for addresses in programs and libraries, from libdw. */
#pragma once

#include <elfutils/libdwfl.h>

/* Looks for debug files only on this host. The caller ends it with dwfl_end. */
Dwfl *symbols_begin(void);

/* One line: the function, its source line where there are symbols, and the place in its file. */
void symbols_print_frame(Dwfl *dwfl, int number, Dwarf_Addr address, bool is_return);

#include "runner/examine/symbols.h"

#include <inttypes.h>

#include "common/base/base.h"

Dwfl *symbols_begin(void)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};

    /* A download would hold the process up for minutes. */
    unsetenv("DEBUGINFOD_URLS");

    Dwfl *dwfl = dwfl_begin(&callbacks);

    if (!dwfl)
        die(EXIT_USAGE, "libdw: %s", dwfl_errmsg(-1));
    return dwfl;
}

void symbols_print_frame(Dwfl *dwfl, int number, Dwarf_Addr address, bool is_return)
{
    /* A return address may already belong to the next line, or the next function. */
    Dwarf_Addr inside = is_return ? address - 1 : address, start = 0;
    Dwfl_Module *module = dwfl_addrmodule(dwfl, inside);
    GElf_Off offset;
    GElf_Sym symbol;
    int line = 0;

    if (!module) {
        printf("#%-2d ?? at 0x%" PRIx64 "\n", number, address);
        return;
    }

    const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    const char *name = dwfl_module_addrinfo(module, inside, &offset, &symbol, NULL, NULL, NULL);
    const char *source =
        dwfl_lineinfo(dwfl_module_getsrc(module, inside), NULL, &line, NULL, NULL, NULL);

    if (!name || offset >= symbol.st_size)
        name = "??";
    printf("#%-2d %.*s", number, (int)strcspn(name, "@"), name);
    if (source)
        printf(" at %s:%d", source, line);
    printf(" in %s+0x%" PRIx64 "\n", basename(path), address - start);
}

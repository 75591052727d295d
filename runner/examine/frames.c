#include "common/base/strlist.h"
#include "common/base/text.h"
#include "runner/examine/examine.h"
#include "runner/examine/symbols.h"

/* As in " 5  /lib/libucs.so.0(ucs_event_set_wait+0xe1) [0x7f70aeb549c1]". */
struct logged_frame {
    int number;
    struct text path, symbol; /* with no symbol, the offset is from the start of the file */
    Dwarf_Addr offset;
};

static bool parse_frame(const char *line, struct logged_frame *frame)
{
    char *after;

    frame->number = (int)strtol(line, &after, 10);

    struct text rest = text_of(after);

    text_skip_blanks(&rest);
    if (!text_until(&rest, '(', &frame->path) || !text_until(&rest, '+', &frame->symbol))
        return false;
    frame->offset = strtoull(rest.at, &after, 16);
    return *after == ')';
}

static bool find_symbol(Dwfl_Module *module, struct text wanted, Dwarf_Addr *address)
{
    GElf_Sym symbol;

    for (int i = 0; i < dwfl_module_getsymtab(module); i++) {
        const char *name = dwfl_module_getsym_info(module, i, &symbol, address, NULL, NULL, NULL);

        /* A full table has the version behind the name. */
        if (name && symbol.st_shndx != SHN_UNDEF &&
            text_equal((struct text){name, name + strcspn(name, "@")}, wanted))
            return true;
    }
    return false;
}

/* Each file is read once, and gets a range of addresses to itself. */
static Dwfl_Module *module_of(Dwfl *dwfl, struct strlist *paths, struct text path, Dwarf_Addr *base)
{
    AUTO_FREE char *name = xstrndup(path.at, text_length(path));
    size_t index = 0;

    while (index < paths->count && strcmp(paths->items[index], name) != 0)
        index++;
    *base = (Dwarf_Addr)(index + 1) << 36;
    if (index == paths->count) {
        strlist_add(paths, name);
        dwfl_report_begin_add(dwfl);
        dwfl_report_elf(dwfl, name, name, -1, *base, false);
        dwfl_report_end(dwfl, NULL, NULL);
    }
    return dwfl_addrmodule(dwfl, *base);
}

static bool print_named(Dwfl *dwfl, struct strlist *paths, const char *line)
{
    struct logged_frame frame;
    Dwarf_Addr base;

    if (!parse_frame(line, &frame))
        return false;

    Dwfl_Module *module = module_of(dwfl, paths, frame.path, &base);
    Dwarf_Addr start = base;

    if (!module || (text_length(frame.symbol) && !find_symbol(module, frame.symbol, &start)))
        return false;
    /* No call returns to the first byte of a function: that is where the signal struck. */
    symbols_print_frame(dwfl, frame.number, start + frame.offset, frame.offset != 0);
    return true;
}

void examine_frames(char *const lines[])
{
    Dwfl *dwfl = symbols_begin();
    AUTO_STRLIST paths = {0};

    for (; *lines; lines++) {
        if (!print_named(dwfl, &paths, *lines))
            puts(*lines);
    }
    dwfl_end(dwfl);
}

/* Reads words that are meant for io_demo as io_demo would: bundled, abbreviated, or with "=". */
#pragma once

#include "common/base/strlist.h"

/*
 * Adds to `argv` what a server gets of its clients' words. Stock's flags go where the stock
 * launcher sends them. All others go to our own server, unless they are known to be a client's
 * alone, so a new flag of io_demo needs nothing here.
 */
void demo_flags_for_server(struct strlist *argv, const struct strlist *words, bool stock);

/* Whether the words hold one of stock's flags, by its letter or by its long name. */
bool demo_flags_have(const struct strlist *words, char letter);

/* The first long flag, which no stock io_demo takes; or NULL. */
const char *demo_flags_first_long(const struct strlist *words);

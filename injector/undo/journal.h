/*
 * The journal: one file for each target that an injector holds, locked for as long as it lives. An
 * empty file means that there is nothing to undo. docs/injector.md has the format.
 */
#pragma once

#include <jansson.h>

#include "common/base/strlist.h"

#define JOURNAL_VERSION 1

struct journal_entry;

/*
 * Refuses a folder that other users could write. With `create` false a missing folder reads as
 * empty; call it again with true before making entries.
 */
bool journal_open(const char *folder, bool create, struct error *error);

/* Entries are named within this process's namespaces. The caller frees the name. */
char *journal_interface_name(int index);
char *journal_process_name(pid_t pid);
void journal_names(struct strlist *names);

/* Locks an entry, and makes it if need be. NULL on failure; errno is EWOULDBLOCK if it is held. */
struct journal_entry *journal_hold(const char *name, struct error *error);

/* Unlocks it. An entry that is not empty stays for whoever comes next. Accepts NULL. */
void journal_release(struct journal_entry *entry);

/* In a forked child: leaves the locks of the parent's entries to the parent. */
void journal_disown(void);

/* After that: the fields of each such entry whose file has been removed, by its name, once. */
json_t *journal_take_removed(void);

/* Adds fields to an entry, and consumes them. `durable` waits until they are on the disk. */
bool journal_write(struct journal_entry *entry, json_t *fields, bool durable, struct error *error);
void journal_clear(struct journal_entry *entry);

/* All the fields of an entry, the last value of each. NULL if there is nothing to undo. */
json_t *journal_peek(const char *name);
bool journal_has_undo(const char *name);

/* What the fields say of their writer. A forked child counts as its parent. */
bool journal_is_own(const json_t *fields);
bool journal_is_from_this_boot(const json_t *fields);

const char *journal_folder(void);

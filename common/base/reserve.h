/* Room that is kept on a disk, so that it can still be said that the disk is full. */
#pragma once

#include "common/base/base.h"

/*
 * Takes up to so many bytes, and at most half of what is free, in a file with no name in the
 * folder. Closing the descriptor gives them back. -1 if there is none to be had, which is no error.
 */
int reserve_take(const char *folder, off_t bytes);

/* Gives back at least so many, as far as there are. Does nothing with -1. */
void reserve_give(int fd, off_t bytes);

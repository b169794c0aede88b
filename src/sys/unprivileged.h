/* Running another program for its output, with none of pmtop's rights. */
#pragma once

#include "base/buffer.h"

/*
 * The program gets no capabilities and cannot gain any; root's runs as nobody. words[0] is its
 * path. Returns 0 if it succeeded, -ECHILD if it did not, -ETIME if it fell silent, and -EFBIG if
 * it wrote more than the limit.
 */
int sys_run_unprivileged(char *const *words, char *const *environment, size_t limit,
			 struct buffer *output);

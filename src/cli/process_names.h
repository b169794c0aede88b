/* Finding processes by name, among which pmtop must not find itself. */
#pragma once

#include "base/error.h"
#include "base/ids.h"
#include "model/frame.h"

/* Adds the processes with this name or, if none has it, those that run a script of that name. */
struct error *process_names_resolve(const char *name, struct id_list *pids);
/* Takes pmtop's own command line out of a live frame, as the text of --filter is in it. */
void process_names_hide_own(struct frame *frame);

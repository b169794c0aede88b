/* --explore: a command is recorded in batch mode, and the recording opens on the full screen. */
#pragma once

#include "cli/options.h"

/* Returns the command's exit status, as batch_run does. */
int explore_run(const struct options *options);

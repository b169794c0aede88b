/* Batch mode: watching live, running a command, or reading a file. */
#pragma once

#include "cli/options.h"

/* Returns the exit status, having printed any error. */
int batch_run(const struct options *options);

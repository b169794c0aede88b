/* The full screen on a recording that pmtop has just made. */
#pragma once

#include "cli/message.h"
#include "cli/options.h"

/* As dashboard_run, with a title in place of the options' target. */
enum exit_status dashboard_run_titled(const struct options *options, const char *title);

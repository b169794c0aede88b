/* The full-screen mode: joins the sources, the loop and the screen. */
#pragma once

#include "cli/message.h"
#include "cli/options.h"

/* Runs until the user quits. Errors are printed once the terminal is restored. */
enum exit_status dashboard_run(const struct options *options);

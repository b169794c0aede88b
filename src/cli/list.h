/* --list: the event sets and events, and whether each counts here. */
#pragma once

#include <stdio.h>

#include "cli/message.h"
#include "cli/options.h"

enum exit_status list_run(const struct options *options, FILE *out);

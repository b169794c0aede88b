/* Why a frame has nothing to show for the stacks or the function that the options ask for. */
#pragma once

#include "cli/options.h"

void profile_notes_add(const struct options *options, struct frame *frame);

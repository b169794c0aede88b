/* Asks for a file's name, and writes the stacks that are on show to it. */
#pragma once

#include "tui/ui.h"

void export_open(struct ui *ui);

/* Sharing the screen out. */
#pragma once

#include "tui/state.h"

/* Brings the plan and the panes up to date. It is cheap when nothing has changed. */
void arrange(struct ui *ui);

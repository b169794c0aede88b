/* Keys that users bring from top and htop, and that have no other meaning here. */
#pragma once

#include "tui/ui.h"

/* Does the key's usual job, or says what does. False if neither program has it. */
bool top_key_press(struct ui *ui, const struct input *input);

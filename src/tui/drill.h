/* From symptom to cause: the keys that go down from a row, and back. */
#pragma once

#include "tui/state.h"

void drill_into_row(struct ui *ui);
void drill_into_members(struct ui *ui);
void drill_into_detail(struct ui *ui);
void drill_toggle_samples(struct ui *ui);
void drill_back(struct ui *ui);

/* Translated: which key goes deeper from the row. NULL if none does. */
const char *drill_hint(const struct ui *ui, const struct row *row);

/* Editing a list in -e syntax, such as {cycles,instructions}:u,cpu/event=1,umask=2/ */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

/* Appends the list's events, without their braces. */
void choice_names(const char *list, struct string_list *out);
/* The list without the event if it has it, and else with it. Groups are kept. To be freed. */
char *choice_toggle(const char *list, const char *event);

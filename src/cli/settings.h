/* The settings file: $XDG_CONFIG_HOME/pmtop/config. */
#pragma once

#include "tui/preferences.h"

/* To be freed; NULL without a home directory. */
char *settings_path(void);

/* Registers the user's own event sets and ratio columns, and prints the file's mistakes. */
void settings_apply_definitions(void);

/* Registers them too, and reads the rest into preferences. Each mistake becomes a note. */
void settings_load(struct preferences *preferences, struct note_list *mistakes);
/*
 * Writes what the keys can change, keeping the file's other lines. Events that are no set yet
 * become one. *path is to be freed.
 */
struct error *settings_save(const struct preferences *preferences, char **path);

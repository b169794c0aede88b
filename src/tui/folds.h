/* Which rows of a tree are folded. It outlasts the frames, as it goes by identity. */
#pragma once

#include "base/table.h"
#include "model/row.h"

enum fold {
	FOLD_UNSET, /* the view decides */
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_OPEN_ALL, /* with the rows below it that are unset */
};

/* A zeroed one has every row unset. */
struct folds {
	struct table entries;
};

enum fold folds_get(const struct folds *folds, const struct identity *id);
void folds_set(struct folds *folds, const struct identity *id, enum fold fold);
void folds_deinit(struct folds *folds);

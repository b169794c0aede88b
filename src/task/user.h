/* User names. */
#pragma once

#include <sys/types.h>

#include "base/name.h"

/* A new reference to the name, or to the number if it has none. Each uid is looked up once. */
name_t user_name(uid_t uid);

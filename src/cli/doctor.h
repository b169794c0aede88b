/* --doctor: what this machine and this user allow, and how to get the rest. It changes nothing. */
#pragma once

#include <stdio.h>

#include "cli/message.h"

enum exit_status doctor_run(FILE *out);

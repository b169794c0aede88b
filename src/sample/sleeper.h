/* Where a blocked thread is, from /proc. It is neither stopped nor woken for this. */
#pragma once

#include "sample/unwind.h"
#include "sample/wait_kind.h"

/*
 * For a thread of the site's process that is blocked, gives the kind and fills in the site. The
 * chain is the unwinder's, and stays empty if the thread is closed to this user. False for a
 * thread that is runnable, gone or the kernel's.
 */
bool sleeper_read(struct unwinder *unwinder, struct wait_site *site, pid_t tid,
		  enum wait_kind *out);
bool is_kernel_thread(pid_t pid, pid_t tid);

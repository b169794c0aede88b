#include "sample/wait_kind.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "sys/clock.h"

/* How far from the system call a lock's function may be; and how far code that has names is. */
#define FUTEX_FRAMES 6
#define FUTEX_NAMED_FRAMES 2

/* What a function of the kernel tells. As an item of a table, it cannot be 0. */
enum clue { CLUE_NONE = 1, CLUE_DISK, CLUE_LOCK, CLUE_FUTEX };

/* Each list ends with NULL. A function matches if its name contains one of them. */
static const char *const kernel_disk[] = {
	"io_schedule",	 "folio_wait",	     "wait_on_page", "submit_bio_wait", "dirty_pages",
	"jbd2_log_wait", "wait_transaction", "fsync",	     "sync_inodes",	"xlog_wait",
	"rpc_wait_bit",	 "wait_for_commit",  NULL,
};
static const char *const kernel_locks[] = {
	"mutex_lock",	     "rwsem_down",  "rwsem_wait", "lock_inode_wait",
	"do_lock_file_wait", "fcntl_setlk", "sys_flock",  NULL,
};
/* Of glibc and musl, Rust and its parking_lot, Go's runtime, and Abseil. */
static const char *const user_locks[] = {
	"lll_lock_wait",       "pthread_mutex_",  "pthread_rwlock_", "lock_contended",
	"read_contended",      "write_contended", "lock_slow",	     "lock_shared_slow",
	"lock_exclusive_slow", "runtime.lock2",	  "Mutex::LockSlow", NULL,
};
static const char *const user_sleeps[] = {
	"pthread_cond_", "pthread_barrier_", "pthread_join", "sem_wait",
	"sem_timedwait", "sem_clockwait",    NULL,
};

static bool matches(const char *name, const char *const *parts)
{
	while (*parts && !strstr(name, *parts))
		parts++;
	return *parts;
}

/* A contended mutex expects 2 in glibc and Rust, and one with an owner has a bit for it. */
static bool is_value_of_lock(uint32_t expected)
{
	return expected == 2 || expected == 3 ||
	       (expected & FUTEX_WAITERS && expected != UINT32_MAX);
}

/* NULL if it has none, or that would take too long to find. */
static name_t user_function(const struct wait_site *site, uint64_t address)
{
	struct location location = symbolizer_locate(site->symbolizer, site->pid, address, false);

	if (!location.object->loaded && (sys_now_ns() >= site->load_until_ns ||
					 !object_load(location.object, site->load_until_ns)))
		return NULL;

	const struct symbol_info *info = location_frames(location)->items;

	return info->named ? info->symbol : NULL;
}

/* Locks, condition variables, barriers and idle pools all wait on a futex, with any value. */
static enum wait_kind kind_of_futex(const struct wait_site *site)
{
	size_t at = 0, frames = 0;
	bool has_names = false;

	if (((uint32_t)site->arguments[1] & (uint32_t)FUTEX_CMD_MASK) == FUTEX_LOCK_PI)
		return WAIT_LOCK;
	while (at < site->chain.count && words_at(site->chain, at++) != PERF_CONTEXT_USER)
		continue;
	for (; at < site->chain.count && frames < FUTEX_FRAMES; at++) {
		name_t name = user_function(site, words_at(site->chain, at) - 1);

		if (name && matches(name, user_locks))
			return WAIT_LOCK;
		if (name && matches(name, user_sleeps))
			return WAIT_SLEEP;
		if (name && strcmp(name, "syscall") == 0)
			continue;
		has_names |= name && frames < FUTEX_NAMED_FRAMES;
		frames++;
	}
	return !has_names && is_value_of_lock((uint32_t)site->arguments[2]) ? WAIT_LOCK
									    : WAIT_SLEEP;
}

static enum clue find_clue(const char *name)
{
	if (strstr(name, "futex"))
		return CLUE_FUTEX;
	if (matches(name, kernel_disk))
		return CLUE_DISK;
	return matches(name, kernel_locks) ? CLUE_LOCK : CLUE_NONE;
}

/* WAIT_ANY if this function of the kernel does not tell. */
static enum wait_kind kind_of_function(const struct wait_site *site, const char *name)
{
	uint64_t hash = hash_bytes(name, strlen(name));
	enum clue clue = (enum clue)(uintptr_t)table_get(site->clues, hash);

	if (!clue) {
		clue = find_clue(name);
		table_add(site->clues, hash, (void *)(uintptr_t)clue);
	}
	if (clue == CLUE_FUTEX)
		return kind_of_futex(site);
	return clue == CLUE_DISK ? WAIT_DISK : clue == CLUE_LOCK ? WAIT_LOCK : WAIT_ANY;
}

enum wait_kind wait_kind_of_sample(const struct wait_site *site)
{
	struct words chain = site->chain;
	bool has_names = false;

	if (!chain.count || words_at(chain, 0) != PERF_CONTEXT_KERNEL)
		return WAIT_ANY;
	for (size_t i = 1; i < chain.count && words_at(chain, i) < PERF_CONTEXT_MAX; i++) {
		struct location location =
			symbolizer_locate(site->symbolizer, 0, words_at(chain, i) - (i > 1), true);
		const struct symbol_info *info = location_frames(location)->items;

		has_names |= info->address != NULL;

		enum wait_kind kind = kind_of_function(site, info->symbol);

		if (kind != WAIT_ANY)
			return kind;
	}
	return has_names ? WAIT_SLEEP : WAIT_ANY;
}

enum wait_kind wait_kind_of_sleeper(const struct wait_site *site, char state, const char *wchan,
				    long call)
{
	if (call == SYS_futex)
		return kind_of_futex(site);

	enum wait_kind kind = wchan ? kind_of_function(site, wchan) : WAIT_ANY;

	if (kind != WAIT_ANY)
		return kind;
	/* vfork() waits uninterruptibly too, for its child. */
	return state == 'D' && !(wchan && strstr(wchan, "clone")) ? WAIT_DISK : WAIT_SLEEP;
}

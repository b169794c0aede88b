#include "task/proc.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "sys/attribute.h"
#include "sys/fs.h"

/* No screen shows more, and an argument list may run to megabytes. */
#define CMDLINE_MAX 1024
/* The kernel gives its initial PID namespace this inode, on every machine. */
#define INITIAL_NAMESPACE_INODE 0xeffffffcU

/* A CPU without ticks is brought up to date by another, once a second and a little late. */
#define REMOTE_TICK_NS (1250 * NS_PER_MS)

/* As proc(5) numbers them. */
enum stat_field {
	STAT_PPID = 4,
	STAT_CMINFLT = 11,
	STAT_MAJFLT,
	STAT_UTIME = 14,
	STAT_STIME,
	STAT_CUTIME,
	STAT_CSTIME,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_RSS = 24,
	STAT_BLKIO = 42,
};

static int read_task_file(struct buffer *out, pid_t pid, pid_t tid, const char *file)
{
	if (tid == NO_ID)
		return sys_read_file(out, "/proc/%d/%s", pid, file);
	return sys_read_file(out, "/proc/%d/task/%d/%s", pid, tid, file);
}

uint64_t ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool task_own_namespace(struct stat *out)
{
	return !sys_stat(out, "/proc/self/ns/pid") && out->st_ino != INITIAL_NAMESPACE_INODE;
}

static int read_stat(pid_t pid, pid_t tid, struct task_stat *out)
{
	AUTO_VEC struct buffer file = { 0 };
	int failure = read_task_file(&file, pid, tid, "stat");

	if (failure)
		return failure;

	/* The name may hold anything, parentheses included. */
	const char *open = strchr(buffer_text(&file), '(');
	char *close = strrchr(buffer_text(&file), ')');

	if (!open || !close || close < open || strlen(close) < sizeof(") S"))
		return -ESRCH;

	uint64_t field[STAT_BLKIO + 1];
	char *next = close + strlen(") S");

	for (int i = STAT_PPID; i <= STAT_BLKIO; i++)
		field[i] = strtoull(next, &next, 10);
	*out = (struct task_stat){
		.state = close[2],
		.ppid = (pid_t)field[STAT_PPID],
		.threads = (unsigned int)field[STAT_THREADS],
		.birth = field[STAT_START],
		.user_ns = ticks_to_ns(field[STAT_UTIME]),
		.sys_ns = ticks_to_ns(field[STAT_STIME]),
		.reaped_ns = ticks_to_ns(field[STAT_CUTIME] + field[STAT_CSTIME]),
		.reaped_sys_ns = ticks_to_ns(field[STAT_CSTIME]),
		.major_faults = field[STAT_MAJFLT],
		.reaped_faults = field[STAT_CMINFLT],
		.rss_bytes = field[STAT_RSS] * (uint64_t)sysconf(_SC_PAGESIZE),
		.block_io_ns = ticks_to_ns(field[STAT_BLKIO]),
	};
	snprintf(out->comm, sizeof(out->comm), "%.*s", (int)(close - open - 1), open + 1);
	return 0;
}

int task_read_stat(pid_t pid, pid_t tid, struct task_stat *out)
{
	AUTO_VEC struct id_list tids = { 0 };
	int failure = read_stat(pid, tid, out);
	struct task_stat other;

	/* A first thread that has exited no longer tells of the memory. */
	if (failure || tid != NO_ID || out->state != 'Z' || out->threads <= 1)
		return failure;
	task_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !out->rss_bytes; i++)
		if (!read_stat(pid, tids.items[i], &other))
			out->rss_bytes = other.rss_bytes;
	return 0;
}

bool task_has_ended(const struct task_stat *stat, pid_t tid)
{
	return (stat->state == 'Z' || stat->state == 'X') && (tid != NO_ID || stat->threads <= 1);
}

/* The number in a column of a status line, or -1. The kernel escapes newlines in the name. */
static long long status_number(const struct buffer *status, const char *label, int column)
{
	char *next = strstr(buffer_text(status), label);
	long long number = -1;

	if (next)
		for (next += strlen(label); column >= 0; column--)
			number = strtoll(next, &next, 10);
	return number;
}

bool task_ids_match_proc(void)
{
	AUTO_VEC struct buffer status = { 0 };

	/* NSpid has an id for each namespace, from that of /proc inwards. */
	return sys_read_file(&status, "/proc/self/status") != -ENOENT &&
	       status_number(&status, "\nNSpid:", 1) <= 0;
}

void task_read_own_cpus(struct id_list *out)
{
	static const char label[] = "\nCpus_allowed_list:\t";
	AUTO_VEC struct buffer status = { 0 };
	char *list = sys_read_file(&status, "/proc/self/status")
			     ? NULL
			     : strstr(buffer_text(&status), label);

	out->count = 0;
	if (list) {
		list += strlen(label);
		id_list_parse(out, strsep(&list, "\n"));
	}
}

int task_read_owner(pid_t id, struct task_owner *out)
{
	AUTO_VEC struct buffer file = { 0 };
	int failure = read_task_file(&file, id, NO_ID, "status");

	if (failure)
		return failure;
	out->pid = (pid_t)status_number(&file, "\nTgid:", 0);
	out->uid = (uid_t)status_number(&file, "\nUid:", 1);
	out->gid = (gid_t)status_number(&file, "\nGid:", 1);
	return out->pid > 0 ? 0 : -ESRCH;
}

int task_read_credentials(pid_t pid, struct task_credentials *out)
{
	struct stat file;
	int failure = sys_stat(&file, "/proc/%d/status", pid);

	if (failure)
		return failure;
	out->proc_uid = file.st_uid;
	return task_read_owner(pid, &out->owner);
}

bool task_credentials_changed(pid_t pid, const struct task_credentials *before)
{
	struct task_credentials now;
	AUTO_VEC struct buffer cmdline = { 0 };

	if (task_read_credentials(pid, &now))
		return false;
	if (now.owner.uid != before->owner.uid || now.owner.gid != before->owner.gid)
		return true;
	/* The files are also root's once an exiting process has let go of its memory. */
	return now.proc_uid != before->proc_uid &&
	       !read_task_file(&cmdline, pid, NO_ID, "cmdline") && cmdline.count;
}

uint64_t task_runtime_age_ns(void)
{
	AUTO_VEC struct id_list tickless = { 0 };

	sys_read_ids(&tickless, CPU_DIRECTORY "/nohz_full");
	return tickless.count ? REMOTE_TICK_NS : SCHEDULER_TICK_NS;
}

int task_read_schedstat(pid_t pid, pid_t tid, struct task_schedstat *out)
{
	AUTO_VEC struct buffer file = { 0 };

	if (!read_task_file(&file, pid, tid, "schedstat") && file.count) {
		char *next = file.items;

		out->run_ns = strtoull(next, &next, 10);
		out->delay_ns = strtoull(next, &next, 10);
		out->slices = strtoull(next, &next, 10);
		out->is_accounted = true;
		return 0;
	}

	/* Kernels without CONFIG_SCHED_INFO lack the file. */
	struct task_stat stat;
	int failure = task_read_stat(pid, tid, &stat);

	if (!failure)
		*out = (struct task_schedstat){ .run_ns = stat.user_ns + stat.sys_ns };
	return failure;
}

int task_read_runtime(pid_t pid, pid_t tid, uint64_t *out_ns)
{
	struct task_schedstat sched;
	int failure = task_read_schedstat(pid, tid, &sched);

	if (!failure)
		*out_ns = sched.run_ns;
	return failure;
}

static const char *find_line(const struct buffer *file, const char *label)
{
	for (const char *line = buffer_text(file); *line; line += *line == '\n') {
		if (starts_with(line, label))
			return line + strlen(label);
		line = strchrnul(line, '\n');
	}
	return NULL;
}

bool proc_find_number(const struct buffer *file, const char *label, uint64_t *out)
{
	const char *number = find_line(file, label);

	if (number)
		*out = strtoull(number, NULL, 10);
	return number;
}

int task_read_status(pid_t pid, pid_t tid, struct task_status *out)
{
	AUTO_VEC struct buffer file = { 0 };
	int failure = read_task_file(&file, pid, tid, "status");
	const char *state = find_line(&file, "State:\t");

	if (failure || !state ||
	    !proc_find_number(&file, "voluntary_ctxt_switches:", &out->voluntary) ||
	    !proc_find_number(&file, "nonvoluntary_ctxt_switches:", &out->involuntary))
		return failure ? failure : -ESRCH;
	out->state = *state;
	return 0;
}

int task_read_io(pid_t pid, pid_t tid, struct task_io *out)
{
	AUTO_VEC struct buffer file = { 0 };
	int failure = read_task_file(&file, pid, tid, "io");

	if (failure || !proc_find_number(&file, "read_bytes:", &out->read) ||
	    !proc_find_number(&file, "write_bytes:", &out->written))
		return failure ? failure : -ESRCH;
	return 0;
}

size_t task_count_runnable(void)
{
	AUTO_FREE char *load = sys_read_string("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;
	const char *field = slash ? memrchr(load, ' ', (size_t)(slash - load)) : NULL;

	return field ? strtoul(field, NULL, 10) : 0;
}

name_t cmdline_from_arguments(char *arguments, size_t length)
{
	length = length < CMDLINE_MAX ? length : CMDLINE_MAX;
	while (length && !arguments[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!arguments[i])
			arguments[i] = ' ';
	return length ? name_new_n(arguments, length) : NULL;
}

name_t task_read_cmdline(pid_t pid)
{
	AUTO_VEC struct buffer file = { 0 };

	return read_task_file(&file, pid, NO_ID, "cmdline")
		       ? NULL
		       : cmdline_from_arguments(file.items, file.count);
}

name_t task_read_cgroup_of(pid_t pid, pid_t tid, const char *controller)
{
	AUTO_VEC struct buffer file = { 0 };

	if (read_task_file(&file, pid, tid, "cgroup"))
		return NULL;
	for (char *rest = file.items, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		for (char *names = strsep(&line, ":"), *name; (name = strsep(&names, ","));)
			if (!strcmp(name, controller))
				return name_new(line);
	}
	return NULL;
}

name_t task_read_cgroup(pid_t pid, pid_t tid)
{
	AUTO_VEC struct buffer file = { 0 };
	const char *found = NULL;

	if (read_task_file(&file, pid, tid, "cgroup"))
		return NULL;
	/* Lines are "id:controllers:path"; the unified hierarchy's has no controllers. */
	for (char *rest = file.items, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (!line || (*controllers && !strstr(controllers, "perf_event")))
			continue;
		if (*controllers && strcmp(line, "/") != 0)
			return name_new(line);
		if (!*controllers || !found)
			found = line;
	}
	return name_new(found);
}

int task_list_processes(struct id_list *out)
{
	return sys_list_ids(out, "/proc");
}

int task_list_threads(pid_t pid, struct id_list *out)
{
	return sys_list_ids(out, "/proc/%d/task", pid);
}

name_t user_name(uid_t uid)
{
	/* A lookup may ask a directory server. */
	static struct table known;
	char *text = table_get(&known, uid);

	if (!text) {
		const struct passwd *entry = getpwuid(uid);

		text = entry ? xstrdup(entry->pw_name) : xasprintf("%u", uid);
		table_add(&known, uid, text);
	}
	return name_new(text);
}

/*
 * moving MODE STEPS [ARGUMENT]: runs code that is not where the loader put it, or not named yet.
 * With 0 steps it prints its pid once it is ready, and runs until it is killed.
 *
 *   remap [FILE]  puts a copy in place of its text: anonymous, or in a file that it removes
 *   late          runs generated code until it reads a line, then writes /tmp/perf-PID.map and ends
 *   dump [held]   runs "first" and then "second" at one address, and "first" moved to another;
 *                 "held" leaves "second" out, and writes jit-PID.dump only at the end
 */
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE_MAX 65536
#define CODE_SIZE 256
#define EVERYTHING (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void spin_fn(unsigned long steps);

__attribute__((noinline, section("moved"), aligned(PAGE_MAX))) void moved_loop(unsigned long steps);

void moved_loop(unsigned long steps)
{
	while (steps--)
		__asm__ volatile("");
}

/* Keeps other code off that page. */
__asm__(".pushsection moved, \"ax\"\n.subsection 1\n.balign 65536\n.popsection");

static char model[CODE_SIZE];

static char *copy_to(void *wanted, int fd)
{
	int flags = (wanted ? MAP_FIXED : 0) | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0);
	char *code = mmap(wanted, PAGE_MAX, EVERYTHING, flags, fd, 0);

	if (code == MAP_FAILED)
		exit(EXIT_FAILURE);
	memcpy(code, model, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	return code;
}

static void run(char *code, unsigned long steps)
{
	if (!steps)
		dprintf(STDOUT_FILENO, "%d\n", getpid());
	((spin_fn *)code)(steps ? steps : (unsigned long)-1);
}

static void remap(unsigned long steps, const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;

	if (path && (unlink(path) || ftruncate(fd, PAGE_MAX)))
		exit(EXIT_FAILURE);
	run(copy_to((void *)moved_loop, fd), steps);
}

static void name_late(unsigned long steps)
{
	char path[64], *code = copy_to(NULL, -1);

	do
		run(code, steps);
	while (!poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	dprintf(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), "%lx %x late_loop\n",
		(unsigned long)code, CODE_SIZE);
}

static void put_record(FILE *dump, uint32_t type, const uint64_t *fields, size_t count,
		       const char *name)
{
	size_t tail = name ? strlen(name) + 1 + CODE_SIZE : 0;
	uint32_t prefix[] = { type, (uint32_t)(16 + count * 8 + tail) };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite(prefix, sizeof(prefix), 1, dump);
	fwrite(&(uint64_t){ (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec }, 8, 1,
	       dump);
	fwrite(fields, 8, count, dump);
	if (name) {
		fwrite(name, strlen(name) + 1, 1, dump);
		fwrite(model, CODE_SIZE, 1, dump);
	}
}

static void log_to_dump(unsigned long steps, const char *held)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char path[64], *one = copy_to(NULL, -1), *other = copy_to(NULL, -1);
	uint64_t here = (uintptr_t)one, there = (uintptr_t)other;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());

	FILE *dump = fopen(path, "w+");

	if (!dump ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(EXIT_FAILURE);
	setvbuf(dump, NULL, held ? _IOFBF : _IONBF, BUFSIZ);
	fwrite(header, sizeof(header), 1, dump);
	put_record(dump, 0, (uint64_t[]){ 0, here, here, CODE_SIZE, 1 }, 5, "first");
	run(one, steps);
	put_record(dump, 1, (uint64_t[]){ 0, there, here, there, CODE_SIZE, 1 }, 6, NULL);
	if (!held) {
		put_record(dump, 0, (uint64_t[]){ 0, here, here, CODE_SIZE, 2 }, 5, "second");
		run(one, steps);
	}
	run(other, steps);
	fclose(dump);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return EXIT_FAILURE;

	unsigned long steps = strtoul(argv[2], NULL, 10);

	memcpy(model, (void *)moved_loop, CODE_SIZE);
	if (strcmp(argv[1], "remap") == 0)
		remap(steps, argv[3]);
	else if (strcmp(argv[1], "late") == 0)
		name_late(steps);
	else
		log_to_dump(steps, argv[3]);
	return 0;
}

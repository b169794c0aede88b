/*
 * split STEPS ROUNDS [jit | vdso | plt | kernel | dlopen LIBRARY | fork | thread]
 *
 * With 0 rounds it prints its pid, and runs until it is killed.
 */
#include "split.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static spin_fn *generate(spin_fn *model, const char *name)
{
	char path[64];
	char *code = mmap(NULL, SPIN_CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");

	if (code == MAP_FAILED || !map)
		exit(EXIT_FAILURE);
	memcpy(code, (void *)model, SPIN_CODE_SIZE);
	__builtin___clear_cache(code, code + SPIN_CODE_SIZE);
	fprintf(map, "%lx %x %s\n", (unsigned long)code, SPIN_CODE_SIZE, name);
	fclose(map);
	return (spin_fn *)code;
}

static void ask_vdso(unsigned long steps)
{
	struct timespec resolution;

	while (steps--)
		clock_getres(CLOCK_MONOTONIC, &resolution);
}

static void call_through_plt(unsigned long steps)
{
	while (steps--)
		COLD(1);
}

static void ask_kernel(unsigned long steps)
{
	while (steps--)
		getppid();
}

static spin_fn *hot = HOT, *cold;
static unsigned long round_steps, rounds;

static void *work(void *first_thread)
{
	if (first_thread)
		pthread_join(*(pthread_t *)first_thread, NULL);
	if (!rounds)
		dprintf(STDOUT_FILENO, "%d\n", getpid());
	for (unsigned long round = 0; !rounds || round < rounds; round++) {
		hot(3 * round_steps);
		if (cold)
			cold(round_steps);
		else
			COLD(round_steps);
	}
	exit(EXIT_SUCCESS);
}

static void work_without_first_thread(void)
{
	static pthread_t first, second;

	first = pthread_self();
	pthread_create(&second, NULL, work, &first);
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 3 ? argv[3] : "";

	if (argc < 3)
		return EXIT_FAILURE;
	round_steps = strtoul(argv[1], NULL, 10);
	rounds = strtoul(argv[2], NULL, 10);
	if (strcmp(mode, "jit") == 0) {
		cold = generate(HOT, "JS: cold loop");
		hot = generate(HOT, "JS: hot loop");
	} else if (strcmp(mode, "dlopen") == 0) {
		void *library = dlopen(argv[4], RTLD_NOW);

		hot = (spin_fn *)dlsym(library, "hot_function");
		cold = (spin_fn *)dlsym(library, "cold_function");
	} else if (strcmp(mode, "vdso") == 0) {
		hot = ask_vdso;
	} else if (strcmp(mode, "plt") == 0) {
		hot = call_through_plt;
	} else if (strcmp(mode, "kernel") == 0) {
		hot = ask_kernel;
	} else if (strcmp(mode, "thread") == 0) {
		work_without_first_thread();
	} else if (strcmp(mode, "fork") == 0 && fork() > 0) {
		return wait(NULL) < 0;
	}
	work(NULL);
}

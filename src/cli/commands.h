/* What main runs, one for each action. Each returns the exit status, having printed any error. */
#pragma once

#include "cli/message.h"
#include "cli/options.h"
#include "event/host.h"

/* Batch mode: watching live, running a command, or reading a file. */
int batch_run(const struct options *options);
/* The full screen, until the user quits. */
enum exit_status dashboard_run(const struct options *options);
/* --list: the event sets and events, and whether each counts here. */
enum exit_status list_run(const struct options *options, FILE *out);
/* --doctor: what this machine and this user allow, and how to get the rest. It changes nothing. */
enum exit_status doctor_run(FILE *out);
/* --selftest: what this machine is, and whether pmtop gives the known answers on it. */
int selftest_run(FILE *out);

/* For those two: loads the BPF program and unloads it. The error says why it cannot be used. */
struct error *doctor_try_bpf(struct host *host);
/* How many counters the PMU has, as a phrase to be freed; NULL if that cannot be found out. */
char *doctor_describe_counters(const struct host *host, const struct pmu *pmu);

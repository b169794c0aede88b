/* The rings through which the kernel delivers records, and waiting for them to fill. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring_memory {
	struct perf_event_mmap_page *control; /* NULL if not mapped */
	const unsigned char *data;
	size_t size; /* of the data: a power of two */
};

/* size is a power of two, and is raised to a page. EPERM means too much locked memory. */
int sys_ring_map(int fd, size_t size, struct ring_memory *out);
void sys_ring_unmap(struct ring_memory *ring);
/* Sends an event's records to the ring of another event on the same CPU. */
int sys_ring_redirect(int fd, int ring_fd);
/* While a ring is paused, what would be written to it counts as lost. */
int sys_ring_pause(int ring_fd, bool paused);
/* The id that an event's records carry. */
int sys_ring_event_id(int fd, uint64_t *out);

/* One descriptor that is readable at regular times, and when any of several rings is filling. */
struct ring_alarm {
	int fd;
	int timer_fd;
};

int sys_ring_alarm_open(uint64_t every_ns, struct ring_alarm *out);
void sys_ring_alarm_close(struct ring_alarm *alarm);
/* Closing the ring's descriptor undoes this. */
int sys_ring_alarm_add(struct ring_alarm *alarm, int ring_fd);
/* Makes it unreadable until there is news. */
void sys_ring_alarm_reset(struct ring_alarm *alarm);

#include "lib/record/perf.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/error.h"

#define SAMPLE_ID_SIZE 16
/* More than a switch or a wake-up without a stack. */
#define USUAL_RECORD 152
#define LOST_RECORD 40
#define USABLE_PARANOIA 2

ticks
perf_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (ticks)now.tv_sec * NS_PER_SECOND + (ticks)now.tv_nsec;
}

void
perf_attr_set_sample_id(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

struct perf_event_attr
perf_attr_dummy(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true,
					.exclude_hv = true };

	perf_attr_set_sample_id(&attr);
	return attr;
}

struct perf_event_attr
perf_attr_switch_stacks(struct perf_event_attr how)
{
	how.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	how.sample_period = 1;
	how.sample_type |= PERF_SAMPLE_CALLCHAIN;
	how.exclude_kernel = false;
	return how;
}

int
perf_open_in_group(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int
perf_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return perf_open_in_group(attr, tid, cpu, -1);
}

int
perf_try(const struct perf_event_attr *attr)
{
	const int fd = perf_open(attr, 0, ANY_CPU);

	return fd < 0 ? errno : close(fd);
}

bool
perf_fail(GError **err, const char *action)
{
	const int cause = errno;

	return fail(err, "cannot %s: %s%s", action, g_strerror(cause),
		    cause == EMFILE ? "; raise the limit with ulimit -n" : "");
}

bool
perf_check(GError **err)
{
	const struct perf_event_attr attr = perf_attr_dummy();
	const int cause = perf_try(&attr);
	g_autofree char *text = NULL;

	if (!cause)
		return true;
	g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL);

	const int64_t level = text ? g_ascii_strtoll(text, NULL, 10) : 0;

	if (cause == EACCES && level > USABLE_PARANOIA)
		return fail(
			err,
			"the kernel forbids perf_event_open, since kernel.perf_event_paranoid is "
			"%d. Allow users to record their own programs with:\n"
			"  sudo sysctl kernel.perf_event_paranoid=%d",
			(int)level, USABLE_PARANOIA);
	return fail(err,
		    "the kernel forbids perf_event_open (%s); a container needs --cap-add PERFMON, "
		    "and a user kernel.perf_event_paranoid=%d",
		    g_strerror(cause), USABLE_PARANOIA);
}

struct perf_task
perf_task_of(const struct ring_record *record)
{
	struct cursor body = record->body;
	const pid_t pid = (pid_t)cursor_u32(&body);

	cursor_u32(&body); /* its parent */
	return (struct perf_task){ pid, (pid_t)cursor_u32(&body) };
}

uint64_t
perf_lost_count(const struct ring_record *record)
{
	struct cursor body = record->body;

	cursor_u64(&body); /* an id */
	return cursor_u64(&body);
}

bool
ring_map(struct ring *ring, int fd, size_t size)
{
	const size_t page_size = (size_t)getpagesize();
	void *memory = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ .page = memory,
			       .data = (uint8_t *)memory + page_size,
			       .size = size };
	return true;
}

void
ring_clear(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	g_free(ring->joined);
	*ring = (struct ring){ 0 };
}

void
ring_refresh(struct ring *ring)
{
	if (!ring->page)
		return;

	const uint64_t old_tail = ring->page->data_tail;

	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	if (ring->head - old_tail >
	    ring->size - MIN(MAX(ring->largest, USUAL_RECORD) + LOST_RECORD, ring->size / 2))
		ring->full_at = ring->head;
}

static const uint8_t *
contiguous_record(struct ring *ring, size_t at, size_t size)
{
	const size_t first = ring->size - at;

	if (G_LIKELY(size <= first))
		return ring->data + at;
	ring->joined = g_realloc(ring->joined, size);
	memcpy(ring->joined, ring->data + at, first);
	memcpy(ring->joined + first, ring->data, size - first);
	return ring->joined;
}

bool
ring_peek(struct ring *ring)
{
	if (ring->tail == ring->head)
		return false;

	const size_t at = ring->tail & (ring->size - 1);
	struct perf_event_header header;

	memcpy(&header, ring->data + at, sizeof(header));
	g_assert(header.size >= sizeof(header) + SAMPLE_ID_SIZE &&
		 header.size <= ring->head - ring->tail);

	/* A sample starts with its tid and time, and any other record ends with them. */
	const uint8_t *bytes = contiguous_record(ring, at, header.size) + sizeof(header);
	const size_t size = header.size - sizeof(header) - SAMPLE_ID_SIZE;
	const bool is_sample = header.type == PERF_RECORD_SAMPLE;
	const uint8_t *sample_id = is_sample ? bytes : bytes + size;

	ring->next_size = header.size;
	ring->largest = MAX(ring->largest, header.size);
	ring->next = (struct ring_record){
		.type = header.type,
		.misc = header.misc,
		.pid = (int32_t)load_u32(sample_id, HOST_IS_BIG_ENDIAN),
		.tid = (int32_t)load_u32(sample_id + 4, HOST_IS_BIG_ENDIAN),
		.time = MAX(load_u64(sample_id + 8, HOST_IS_BIG_ENDIAN), ring->next.time),
		.body = cursor_over(is_sample ? bytes + SAMPLE_ID_SIZE : bytes, size,
				    HOST_IS_BIG_ENDIAN),
	};
	return true;
}

/* The bytes of a file or a pipe, once from front to back, with any compression undone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Far above any real trace; it stops a pipe that has no end. */
#define MAX_INFLOW_SIZE (UINT64_C(1) << 40)

struct outlet {
	int fd;
	/* If the file can be read at any offset: the part of it that is meant. */
	bool seekable;
	uint64_t start, length;
};

typedef struct inflow Inflow;

/* The descriptor stays the caller's. */
struct inflow *inflow_open(struct outlet outlet, GError **err);
void inflow_close(struct inflow *inflow);

bool inflow_is_compressed(const struct inflow *inflow);
/* Short only at the end, and sets *fault if that came early. */
size_t inflow_read(struct inflow *inflow, uint8_t *into, size_t size, GError **fault);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inflow, inflow_close)

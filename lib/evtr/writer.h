/* Writes an evtr stream with 8-byte words, a block at a time. See evtr(5). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/ticks.h"
#include "lib/evtr/layout.h"

typedef struct evtr_writer EvtrWriter;

/* A sink receives whole records, so a stream that stops after any call is still valid. */
typedef bool (*evtr_sink)(void *self, const void *bytes, size_t size, GError **);

struct evtr_probe {
	ticks time;
	uint8_t cpu;
	uint16_t file, line, format; /* ids from the functions below, or 0 */
	const void *data;
	uint16_t data_size;
	uint16_t high_cpu; /* a CPU that does not fit `cpu`, or 0 */
};

/* Starts a stream that declares at most 255 of the CPUs. `hz` is 0 if it is unknown. */
struct evtr_writer *evtr_writer_new(size_t cpus, uint64_t hz, evtr_sink sink, void *self);
/* Frees the writer without flushing it. */
void evtr_writer_free(struct evtr_writer *writer);

/*
 * Returns a format's id, and defines it if it is new. The first failure, such as running out of
 * ids, is kept for evtr_writer_flush(), and nothing more is written after it.
 */
uint16_t evtr_write_format(struct evtr_writer *writer, const char *text);
/* Does the same for a string, which it truncates to DragonFly's limit. */
uint32_t evtr_write_string(struct evtr_writer *writer, enum evtr_namespace space, const char *text);
/* Writes a probe. */
void evtr_write_probe(struct evtr_writer *writer, const struct evtr_probe *probe);
/* Ends the stream here with an error, which evtr_writer_flush() reports. */
void evtr_writer_refuse(struct evtr_writer *writer, const char *cause);

/* Passes what is buffered to the sink, and reports the first failure. */
bool evtr_writer_flush(struct evtr_writer *writer, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EvtrWriter, evtr_writer_free)

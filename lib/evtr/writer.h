/* Writes an evtr stream with 8-byte words, a block at a time. See evtr(5). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/ticks.h"
#include "lib/evtr/layout.h"

typedef struct evtr_writer EvtrWriter;

/* Each piece is whole records, so a stream that stops after any piece is still valid. */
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
void evtr_writer_free(struct evtr_writer *writer);

/*
 * Each gives the text's id, and defines it if it is new; a string is cut at DragonFly's limit. The
 * first failure, such as running out of ids, is kept for evtr_writer_flush(), and nothing more is
 * written after it.
 */
uint16_t evtr_write_format(struct evtr_writer *writer, const char *text);
uint16_t evtr_write_string(struct evtr_writer *writer, enum evtr_namespace space, const char *text);
void evtr_write_probe(struct evtr_writer *writer, const struct evtr_probe *probe);
/* Ends the stream here, as a failure. */
void evtr_writer_refuse(struct evtr_writer *writer, const char *cause);

bool evtr_writer_flush(struct evtr_writer *writer, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EvtrWriter, evtr_writer_free)

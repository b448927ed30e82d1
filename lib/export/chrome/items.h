/* What is to be written as Trace Event JSON, and its text. */
#pragma once

#include "lib/base/pipeline.h"
#include "lib/export/export.h"
#include "lib/export/item_queue.h"

/* A track, ready to copy, as in ,"pid":1,"tid":2 */
struct place {
	char text[31];
	uint8_t length; /* 0 until it is set */
};

/* A slice's members from its category on, ready to copy. */
struct title {
	size_t length;
	char text[];
};

enum item_type {
	ITEM_SLICE,
	ITEM_WAKE_UP, /* from `place` at the range's begin, to `wakee` at its end */
	/* These have a name. */
	ITEM_SECTION,
	ITEM_ASYNC_SECTION,
	ITEM_THREAD_NAME,
	ITEM_PROCESS_NAME,
};

/* What it points to must not change until it has been written. */
struct item {
	struct range range;
	const struct place *place;
	union {
		const struct title *title;
		const struct place *wakee;
		bool is_unfinished; /* of a section */
	};
	uint64_t id; /* of a wake-up or an asynchronous section */
	enum item_type type;
	uint32_t name_length;
	char name[];
};

/* The text of each worker's items. Only the job is set at first. */
struct item_texts {
	struct export_job *job;
	struct item_text {
		GString *text;
		size_t done; /* bytes of items */
	} of_worker[PIPELINE_MAX_WORKERS];
};

/* Spells a place. Each number has at most eight digits. */
struct place place_of(uint64_t pid, uint64_t tid);
/* Makes a title, for g_free(). It has a thread's id as an argument, unless that is NULL. */
struct title *title_new(const char *category, const char *name, const char *id);

/* Returns what writes items after the job's `out`. */
struct item_writer item_texts_writer(struct item_texts *texts);
/* Frees the texts. */
void item_texts_clear(const struct item_texts *texts);

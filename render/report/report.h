/* A report is sections of blocks. cmd/ fills one, and it is written as HTML or as Markdown. */
#pragma once

#include "lib/analysis/table/table.h"
#include "render/timeline.h"

/* A page has each picture twice, and shows the one that suits the screen. */
enum picture_size {
	PICTURE_WIDE,
	PICTURE_NARROW,
	PICTURE_SIZES
};

/* What makes a picture of timelines zoomable. */
struct zoomable {
	GPtrArray *timelines;
	GArray *places[PICTURE_SIZES];
	GPtrArray *commands; /* for each timeline, an svg command that lacks only -i and -o */
	bool picks_cpus;     /* so a thread may be busy where its row is empty */
	bool keeps_all;	     /* as the timelines were built */
};

enum block_kind {
	BLOCK_HEADING,
	BLOCK_NOTE,
	BLOCK_WARNING,
	BLOCK_COMMAND,
	BLOCK_FINDINGS,
	BLOCK_MARKUP, /* its text is in the report's own format */
	BLOCK_PICTURE,
};

/* It owns all that it points to. Text is any bytes. */
struct block {
	enum block_kind kind;
	char *text;		     /* of a picture, the end of its file's name */
	struct table *table;	     /* an overview's findings */
	GString *svg[PICTURE_SIZES]; /* Markdown needs only the wide one */
	struct zoomable *zoomable;   /* NULL but for one picture at most */
};

/* In the order of the page. One without blocks is left out. */
enum section {
	SECTION_FINDINGS,
	SECTION_TIMELINE,
	SECTION_WAITS,
	SECTION_LATENCY,
	SECTION_THREADS,
	SECTION_CAUSES,
	SECTION_MACHINE,
	SECTION_STATES,
	SECTIONS
};

typedef struct report {
	bool is_page; /* and not Markdown */
	char *title;
	char *command; /* that makes it again */
	GArray *blocks[SECTIONS];
} Report;

struct report *report_new(void);
void report_free(struct report *report);
void report_add(struct report *report, enum section section, struct block block);
void report_add_text(struct report *report, enum section section, enum block_kind kind,
		     const char *text);
/* Keeps only the text, so that no more than one large table need be in memory. */
void report_add_table(struct report *report, enum section section, const struct table *table);
const char *section_title(enum section section);

static inline const struct block *
report_block(const struct report *report, enum section section, size_t index)
{
	return &g_array_index(report->blocks[section], struct block, index);
}

GString *report_html(const struct report *report);
/* It links to each picture as `stem`, and then the block's text. */
GString *report_markdown(const struct report *report, const char *stem);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

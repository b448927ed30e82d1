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

/* The page needs this to zoom a picture of timelines. */
struct zoomable {
	GPtrArray *timelines;
	GArray *places[PICTURE_SIZES];
	GPtrArray *commands; /* for each timeline, an svg command that lacks only -i and -o */
	bool picks_cpus;     /* --cpu was given, so a thread may be busy where its row is empty */
	bool keeps_all;	     /* the timelines keep every span, however narrow */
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

/* A block owns all that it points to. Its text may be any bytes. */
struct block {
	enum block_kind kind;
	char *text;		     /* of a picture, the end of its file's name */
	struct table *table;	     /* an overview's findings */
	GString *svg[PICTURE_SIZES]; /* Markdown needs only the wide one */
	struct zoomable *zoomable;   /* NULL but for one picture at most */
};

/* Sections appear in this order. One without blocks is left out. */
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
	bool is_page; /* it is HTML, and not Markdown */
	char *title;
	char *command; /* the command line that makes it again */
	GArray *blocks[SECTIONS];
} Report;

/* Creates a report with no blocks. */
struct report *report_new(void);
/* Frees the report and its blocks. */
void report_free(struct report *report);
/* Appends a block to a section. The report then owns what the block points to. */
void report_add(struct report *report, enum section section, struct block block);
/* Appends a block that holds a copy of the text. */
void report_add_text(struct report *report, enum section section, enum block_kind kind,
		     const char *text);
/* Appends a table. It keeps only the markup, so that only one large table need be in memory. */
void report_add_table(struct report *report, enum section section, const struct table *table);
/* Returns the heading of a section. */
const char *section_title(enum section section);

/* Returns a section's block by its index. */
static inline const struct block *
report_block(const struct report *report, enum section section, size_t index)
{
	return &g_array_index(report->blocks[section], struct block, index);
}

/* Returns the report as one self-contained HTML page. */
GString *report_html(const struct report *report);
/* Returns the report as Markdown. A picture's link is `stem` and then its block's text. */
GString *report_markdown(const struct report *report, const char *stem);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

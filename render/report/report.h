/* A report is sections of blocks. contents.c fills one, to be written as HTML or Markdown. */
#pragma once

#include "lib/analysis/table/table.h"
#include "render/report/moment.h"
#include "render/timeline.h"

#define MAX_REPORTED 2
/* The default for a page, and the least that can be asked for. */
#define USUAL_PAGE_BYTES 2000000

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
	GPtrArray *commands;	  /* for each timeline, an svg command that lacks only -i and -o */
	GPtrArray *densities;	  /* for each timeline; NULL for one that has no slices to pack */
	const GPtrArray *moments; /* the report's */
	bool picks_cpus; /* --cpu was given, so a thread may be busy where its row is empty */
	bool keeps_all;	 /* the timelines keep every span, however narrow */
};

enum block_kind {
	BLOCK_HEADING,
	BLOCK_NOTE,
	BLOCK_WARNING,
	BLOCK_COMMAND,
	BLOCK_FINDING, /* it may have a picture, and a command */
	BLOCK_MARKUP,  /* its text is in the report's own format */
	BLOCK_PICTURE,
};

/* A block owns all that it points to, but for its moments. Its texts may be any bytes. */
struct block {
	enum block_kind kind;
	char *text;
	char *label, *command;	     /* of a finding */
	char *ending;		     /* of its picture's file name */
	GString *svg[PICTURE_SIZES]; /* NULL without a picture; Markdown needs only the wide one */
	const struct moment *moments[MAX_REPORTED]; /* that it leads to, in each trace; or NULL */
	struct zoomable *zoomable;		    /* NULL but for one picture at most */
};

/* Sections appear in this order. One without blocks is left out. */
enum section {
	SECTION_CHANGES,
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
	bool is_page;	  /* it is HTML, and not Markdown */
	size_t max_bytes; /* of a page */
	char *title;
	char *command; /* the command line that makes it again */
	GArray *blocks[SECTIONS];
	GPtrArray *moments; /* those that matter most come first */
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
/*
 * Appends a table. It keeps only the markup, so that only one large table need be in memory.
 * `moments` is NULL, or has for each row the moment that it leads to, or NULL.
 */
void report_add_table(struct report *report, enum section section, const struct table *table,
		      const GPtrArray *moments);
/* Appends a moment that has no threads and no path yet. */
struct moment *report_add_moment(struct report *report, const char *name, size_t trace,
				 struct range range);
/* Frees a block's pictures, and leaves it without. */
void block_drop_picture(struct block *block);
/* Returns about how many bytes a block takes in a page. */
size_t block_bytes(const struct block *block);
/* Returns the heading of a section. */
const char *section_title(enum section section);

/* Returns a section's block by its index. */
static inline struct block *
report_block(const struct report *report, enum section section, size_t index)
{
	return &g_array_index(report->blocks[section], struct block, index);
}

/* Returns the report as one self-contained HTML page. Its queries must still be open. */
GString *report_html(const struct report *report, GError **err);
/* Returns the report as Markdown. A picture's link is `stem` and then its block's ending. */
GString *report_markdown(const struct report *report, const char *stem);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/*
 * The files of a directory or of an archive. An archive's files lie one after another in a
 * scratch file that has no name; their paths are only labels, and never reach the file system.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_MEMBERS 100000

struct member_file {
	char *path;	 /* from the top of the directory or archive; not yet safe to print */
	uint64_t offset; /* of its bytes, in what member_open() gives */
	uint64_t size;
};

typedef struct members {
	GPtrArray *list; /* of struct member_file, by path: the regular files that are not hidden */
	char *root;	 /* the directory's absolute path; NULL for an archive */
	int spool;
} Members;

struct members *members_of_directory(const char *path, GError **err);
void members_free(struct members *members);

/* For making a list: add to an empty one, and then sort it. */
struct members *members_new(void);
struct member_file *members_add(struct members *members, const char *path, uint64_t offset,
				uint64_t size);
void members_sort(struct members *members);
/* Such as .git and .DS_Store, and the copies of each file's attributes that macOS packs. */
bool member_name_is_hidden(const char *name);

static inline const struct member_file *
members_at(const struct members *members, size_t index)
{
	return members->list->pdata[index];
}

/* The file in the same folder as `member` that has this name or relative path, or NULL. */
const struct member_file *members_beside(const struct members *members,
					 const struct member_file *member, const char *name);

/* The last part of its path. */
const char *member_name(const struct member_file *member);
/* Where it is in the file system; NULL in an archive. */
char *member_real_path(const struct members *members, const struct member_file *member);
/* A descriptor for the caller to close, and to read only with pread(); -1 with errno set. */
int member_open(const struct members *members, const struct member_file *member);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Members, members_free)

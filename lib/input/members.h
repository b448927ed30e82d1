/*
 * Lists the files of a directory or an archive. An archive's files lie one after another in an
 * unlinked scratch file. Their paths are only labels, and never reach the file system.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_MEMBERS 100000

struct member_file {
	uint64_t offset; /* where its bytes start in the file that member_open() opens */
	uint64_t size;
	char path[]; /* from the top of the directory or archive; not yet safe to print */
};

typedef struct members {
	GPtrArray *list; /* of struct member_file, by path: the regular files that are not hidden */
	char *root;	 /* the directory's absolute path; NULL for an archive */
	int scratch_fd;
} Members;

/* Lists the files in a directory and below it. */
struct members *members_of_directory(const char *path, GError **err);
/* Frees the list. */
void members_free(struct members *members);

/* Makes an empty list. Fill it with members_add(), and then call members_sort(). */
struct members *members_new(void);
/* Adds a file to the list, and returns its entry. */
struct member_file *members_add(struct members *members, const char *path, uint64_t size);
/* Sorts the list by path. */
void members_sort(struct members *members);
/*
 * Tells whether a name is hidden, as are .git, .DS_Store and the attribute files that macOS packs.
 */
bool member_name_is_hidden(const char *name);

/* Returns the file at an index. */
static inline const struct member_file *
members_at(const struct members *members, size_t index)
{
	return members->list->pdata[index];
}

/* Returns the file with this name or relative path in the same folder as `member`, or NULL. */
const struct member_file *members_beside(const struct members *members,
					 const struct member_file *member, const char *name);

/* Returns the last part of the file's path. */
const char *member_name(const struct member_file *member);
/* Returns a copy of the file's path in the file system, or NULL if it is in an archive. */
char *member_real_path(const struct members *members, const struct member_file *member);
/* Opens the file for pread() only. The caller closes it. A failure returns -1 and sets errno. */
int member_open(const struct members *members, const struct member_file *member);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Members, members_free)

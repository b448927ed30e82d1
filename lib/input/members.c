#include "lib/input/members.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

struct members *
members_new(void)
{
	struct members *members = g_new0(struct members, 1);

	members->list = g_ptr_array_new_with_free_func(g_free);
	members->scratch_fd = -1;
	return members;
}

void
members_free(struct members *members)
{
	g_ptr_array_unref(members->list);
	file_close(&members->scratch_fd);
	free(members->root);
	g_free(members);
}

struct member_file *
members_add(struct members *members, const char *path, uint64_t size)
{
	struct member_file *added = g_malloc0(sizeof(*added) + strlen(path) + 1);

	added->size = size;
	g_stpcpy(added->path, path);
	g_ptr_array_add(members->list, added);
	return added;
}

static int
compare_members(const void *a, const void *b)
{
	return strcmp((*(struct member_file *const *)a)->path,
		      (*(struct member_file *const *)b)->path);
}

void
members_sort(struct members *members)
{
	g_ptr_array_sort(members->list, compare_members);
}

bool
member_name_is_hidden(const char *name)
{
	return name[0] == '.' || strcmp(name, "__MACOSX") == 0;
}

struct walk {
	struct members *members;
	GQueue folders; /* still to be listed, as "" or "a/b/" */
	GHashTable *visited;
	size_t entries;
};

static void
visit(struct walk *walk, const char *path, const struct stat *file)
{
	if (S_ISREG(file->st_mode))
		members_add(walk->members, path, (uint64_t)file->st_size);
	else if (S_ISDIR(file->st_mode) &&
		 g_hash_table_add(walk->visited, g_strdup_printf("%ju %ju", (uintmax_t)file->st_dev,
								 (uintmax_t)file->st_ino)))
		g_queue_push_tail(&walk->folders, g_strconcat(path, *path ? "/" : "", NULL));
}

static bool
list_folder(struct walk *walk, const char *folder, GError **err)
{
	g_autofree char *real = g_build_filename(walk->members->root, folder, NULL);
	DIR *listing = opendir(real);

	if (!listing && strcmp(folder, "lost+found/") == 0)
		return true;
	if (!listing)
		return fail(err, "%s: %s", folder, g_strerror(errno));
	for (const struct dirent *entry; (entry = readdir(listing));) {
		g_autofree char *path = g_strconcat(folder, entry->d_name, NULL);
		struct stat file;

		if (member_name_is_hidden(entry->d_name))
			continue;
		if (++walk->entries > MAX_MEMBERS)
			break;
		if (fstatat(dirfd(listing), entry->d_name, &file, 0) == 0)
			visit(walk, path, &file);
	}
	closedir(listing);
	return walk->entries <= MAX_MEMBERS ||
	       fail(err, "it holds more than %d files; name the trace itself", MAX_MEMBERS);
}

struct members *
members_of_directory(const char *path, GError **err)
{
	g_autoptr(Members) members = members_new();
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct walk walk = { .members = members, .visited = visited };
	struct stat top;
	bool ok = true;

	if (!(members->root = realpath(path, NULL)) || stat(members->root, &top) != 0)
		return fail_null(err, "%s", g_strerror(errno));
	visit(&walk, "", &top);
	for (char *folder; (folder = g_queue_pop_head(&walk.folders)); g_free(folder))
		ok = ok && list_folder(&walk, folder, err);
	members_sort(members);
	return ok ? g_steal_pointer(&members) : NULL;
}

static int
compare_path(const void *path, const void *member)
{
	return strcmp(path, (*(struct member_file *const *)member)->path);
}

const struct member_file *
members_beside(const struct members *members, const struct member_file *member, const char *name)
{
	g_autofree char *path = g_strdup_printf("%.*s%s", (int)(member_name(member) - member->path),
						member->path, name);

	/* The list holds `member`, so it is not empty. */
	struct member_file **found = bsearch(path, members->list->pdata, members->list->len,
					     sizeof(void *), compare_path);

	return found ? *found : NULL;
}

const char *
member_name(const struct member_file *member)
{
	const char *slash = strrchr(member->path, '/');

	return slash ? slash + 1 : member->path;
}

char *
member_real_path(const struct members *members, const struct member_file *member)
{
	return members->root ? g_build_filename(members->root, member->path, NULL) : NULL;
}

int
member_open(const struct members *members, const struct member_file *member)
{
	g_autofree char *path = member_real_path(members, member);

	return path ? open(path, O_RDONLY | O_CLOEXEC)
		    : fcntl(members->scratch_fd, F_DUPFD_CLOEXEC, 0);
}

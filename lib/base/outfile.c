#include "lib/base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

#define DRAIN_SIZE (256 * 1024)
#define MAX_LINKS 40

struct outfile {
	char *name;   /* as the user gave it */
	char *target; /* the path after symbolic links are resolved */
	char *temp;   /* renamed to the target on commit; NULL for a direct write */
	char *place;  /* the same for any two names of one target; NULL for a device or a pipe */
	int fd;
	struct outfile *_Atomic next_unfinished;
};

struct outfile_set {
	GPtrArray *files; /* in the order that they were opened */
};

/* These are global, since a signal handler and every input must reach them. */
static struct outfile *_Atomic unfinished;
static GHashTable *inputs; /* of file_key() */
static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;

static char *
file_key(const struct stat *file, const char *entry)
{
	return g_strdup_printf("%ju %ju %s", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino,
			       entry);
}

void
outfile_protect(const struct stat *input)
{
	pthread_mutex_lock(&inputs_lock);
	if (!inputs)
		inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_add(inputs, file_key(input, ""));
	pthread_mutex_unlock(&inputs_lock);
}

static bool
check_not_input(const struct outfile *file, const struct stat *old, GError **err)
{
	g_autofree char *key = file_key(old, "");

	pthread_mutex_lock(&inputs_lock);

	const bool is_input = S_ISREG(old->st_mode) && inputs && g_hash_table_contains(inputs, key);

	pthread_mutex_unlock(&inputs_lock);
	return !is_input ||
	       misuse(err, "%s is part of the input, and will not be overwritten", file->name);
}

static bool
is_standard_output(const struct stat *file)
{
	struct stat standard;

	return fstat(STDOUT_FILENO, &standard) == 0 && file->st_dev == standard.st_dev &&
	       file->st_ino == standard.st_ino;
}

bool
outfile_is_direct(const char *path)
{
	struct stat file;

	return strcmp(path, "-") == 0 ||
	       (stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || is_standard_output(&file)));
}

static char *
follow_links(const char *path)
{
	char *target = g_strdup(path);

	for (unsigned i = 0; i < MAX_LINKS; i++) {
		g_autofree char *link = g_file_read_link(target, NULL);

		if (!link)
			break;

		g_autofree char *folder = g_path_get_dirname(target);

		g_free(target);
		target = g_path_is_absolute(link) ? g_strdup(link)
						  : g_build_filename(folder, link, NULL);
	}
	return target;
}

/* Creates the temporary file. `old` describes the file that it will replace, if there is one. */
static bool
open_temp(struct outfile *file, const struct stat *old)
{
	if (old && access(file->name, W_OK) != 0)
		return false;
	file->target = follow_links(file->name);

	g_autofree char *folder = g_path_get_dirname(file->target);
	g_autofree char *entry = g_path_get_basename(file->target);
	struct stat status;

	if (stat(folder, &status) != 0)
		return false;
	file->place = file_key(&status, entry);
	file->temp = path_temporary_beside(file->target);
	file->next_unfinished = unfinished;
	unfinished = file;
	file->fd = g_mkstemp_full(file->temp, O_WRONLY | O_CLOEXEC, old ? 0600 : 0666);
	return file->fd >= 0 && (!old || fchmod(file->fd, old->st_mode & 0777) == 0);
}

struct outfile *
outfile_open(const char *path, GError **err)
{
	g_autoptr(Outfile) file = g_new0(struct outfile, 1);
	const bool dash = strcmp(path, "-") == 0;
	struct stat old;
	const bool exists = (dash ? fstat(STDOUT_FILENO, &old) : stat(path, &old)) == 0;
	const bool unreachable = !exists && errno != ENOENT;
	bool opened;

	file->fd = -1;
	file->name = g_strdup(dash ? "standard output" : path);
	if (exists && !check_not_input(file, &old, err))
		return NULL;
	if (unreachable)
		opened = false;
	else if (exists && is_standard_output(&old))
		opened = (file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;
	else if (exists && !S_ISREG(old.st_mode))
		opened = (file->fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0;
	else
		opened = open_temp(file, exists ? &old : NULL);
	if (opened && !file->temp && S_ISREG(old.st_mode))
		file->place = file_key(&old, "");
	return opened || file_write_failed(file->name, err) ? g_steal_pointer(&file) : NULL;
}

bool
outfile_write(struct outfile *file, const void *bytes, size_t size, GError **err)
{
	return file_write(file->fd, bytes, size) || file_write_failed(file->name, err);
}

bool
outfile_drain(struct outfile *file, GString *text, GError **err)
{
	if (text->len < DRAIN_SIZE)
		return true;

	const bool written = outfile_write(file, text->str, text->len, err);

	g_string_truncate(text, 0);
	return written;
}

const char *
outfile_temporary_path(const struct outfile *file)
{
	return file->temp;
}

static void
forget_temp(struct outfile *file)
{
	struct outfile *_Atomic *link = &unfinished;

	while (*link != file)
		link = &(*link)->next_unfinished;
	*link = file->next_unfinished;
	g_clear_pointer(&file->temp, g_free);
}

/* Some inputs, such as the files that name frames, are opened only after the output. */
static bool
finish(struct outfile *file, GError **err)
{
	const int fd = file->fd;
	struct stat old;

	file->fd = -1;
	if (close(fd) != 0)
		return file_write_failed(file->name, err);
	return !file->temp || stat(file->target, &old) != 0 || check_not_input(file, &old, err);
}

static bool
move_into_place(struct outfile *file, GError **err)
{
	if (!file->temp)
		return true;
	if (rename(file->temp, file->target) != 0)
		return file_write_failed(file->name, err);
	forget_temp(file);
	return true;
}

bool
outfile_commit(struct outfile *file, GError **err)
{
	return finish(file, err) && move_into_place(file, err);
}

void
outfile_free(struct outfile *file)
{
	file_close(&file->fd);
	if (file->temp) {
		unlink(file->temp);
		forget_temp(file);
	}
	g_free(file->place);
	g_free(file->target);
	g_free(file->name);
	g_free(file);
}

bool
outfile_save(const char *path, const void *bytes, size_t size, GError **err)
{
	g_autoptr(Outfile) file = outfile_open(path, err);

	return file && outfile_write(file, bytes, size, err) && outfile_commit(file, err);
}

struct outfile_set *
outfile_set_new(void)
{
	struct outfile_set *set = g_new(struct outfile_set, 1);

	set->files = g_ptr_array_new_with_free_func((GDestroyNotify)outfile_free);
	return set;
}

void
outfile_set_free(struct outfile_set *set)
{
	g_ptr_array_unref(set->files);
	g_free(set);
}

struct outfile *
outfile_set_open(struct outfile_set *set, const char *path, GError **err)
{
	g_autoptr(Outfile) file = outfile_open(path, err);

	for (size_t i = 0; file && file->place && i < set->files->len; i++) {
		const struct outfile *other = set->files->pdata[i];

		if (g_strcmp0(file->place, other->place) == 0) {
			error_set(err, ERROR_USAGE, "two outputs would go to %s", file->name);
			return NULL;
		}
	}
	if (file)
		g_ptr_array_add(set->files, file);
	return g_steal_pointer(&file);
}

bool
outfile_set_add(struct outfile_set *set, const char *path, const GString *text, GError **err)
{
	struct outfile *file = outfile_set_open(set, path, err);

	return file && outfile_write(file, text->str, text->len, err);
}

bool
outfile_set_commit_except(struct outfile_set *set, const struct outfile *later, GError **err)
{
	for (guint i = 0; i < set->files->len; i++)
		if (set->files->pdata[i] != later && !finish(set->files->pdata[i], err))
			return false;
	for (guint i = set->files->len; i-- > 0;) {
		if (set->files->pdata[i] == later)
			continue;
		if (!move_into_place(set->files->pdata[i], err))
			return false;
		g_ptr_array_remove_index(set->files, i);
	}
	return true;
}

bool
outfile_set_commit(struct outfile_set *set, GError **err)
{
	return outfile_set_commit_except(set, NULL, err);
}

void
outfile_abandon_all(void)
{
	for (const struct outfile *file = unfinished; file; file = file->next_unfinished)
		unlink(file->temp);
}

#include "lib/base/outfile.h"

#include <errno.h>
#include <fcntl.h>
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
	int fd;
	struct outfile *_Atomic next_unfinished;
};

/* These two are global, since a signal handler and every input must reach them. */
static struct outfile *_Atomic unfinished;
static GArray *inputs; /* of struct stat */

void
outfile_protect(const struct stat *input)
{
	if (!inputs)
		inputs = g_array_new(FALSE, FALSE, sizeof(struct stat));
	g_array_append_vals(inputs, input, 1);
}

static bool
same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool
is_input(const struct stat *file)
{
	for (size_t i = 0; inputs && i < inputs->len; i++)
		if (same_file(file, &g_array_index(inputs, struct stat, i)))
			return true;
	return false;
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

static bool
failed(const struct outfile *file, GError **err)
{
	const char *cause = g_strerror(errno);

	return fail(err, "cannot write %s: %s", file->name, cause);
}

/* Creates the temporary file. `old` describes the file that it will replace, if there is one. */
static bool
open_temp(struct outfile *file, const struct stat *old)
{
	if (old && access(file->name, W_OK) != 0)
		return false;
	file->target = follow_links(file->name);

	g_autofree char *folder = g_path_get_dirname(file->target);

	file->temp = g_build_filename(folder, ".evtranalyze-XXXXXX", NULL);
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
	struct stat old, standard;
	const bool exists = (dash ? fstat(STDOUT_FILENO, &old) : stat(path, &old)) == 0;
	const bool unreachable = !exists && errno != ENOENT;
	bool opened;

	file->fd = -1;
	file->name = g_strdup(dash ? "standard output" : path);
	if (exists && S_ISREG(old.st_mode) && is_input(&old)) {
		error_set(err, ERROR_USAGE, "%s is part of the input, and will not be overwritten",
			  file->name);
		return NULL;
	}
	if (unreachable)
		opened = false;
	else if (exists && fstat(STDOUT_FILENO, &standard) == 0 && same_file(&old, &standard))
		opened = (file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;
	else if (exists && !S_ISREG(old.st_mode))
		opened = (file->fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0;
	else
		opened = open_temp(file, exists ? &old : NULL);
	return opened || failed(file, err) ? g_steal_pointer(&file) : NULL;
}

bool
outfile_write(struct outfile *file, const void *bytes, size_t size, GError **err)
{
	return file_write(file->fd, bytes, size) || failed(file, err);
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

bool
outfile_commit(struct outfile *file, GError **err)
{
	const int fd = file->fd;

	file->fd = -1;
	if (close(fd) != 0 || (file->temp && rename(file->temp, file->target) != 0))
		return failed(file, err);
	if (file->temp)
		forget_temp(file);
	return true;
}

void
outfile_free(struct outfile *file)
{
	file_close(&file->fd);
	if (file->temp) {
		unlink(file->temp);
		forget_temp(file);
	}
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

void
outfile_abandon_all(void)
{
	for (const struct outfile *file = unfinished; file; file = file->next_unfinished)
		unlink(file->temp);
}

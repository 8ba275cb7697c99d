#include "plugins/runtime/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "plugins/runtime/calls.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/files.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/updated_files.h"

#define CONTENT_MAX ((size_t)1 << 20)
#define FILES_MAX 4096
#define PIPE_PATIENCE_MS 1000

typedef struct {
    dev_t device;
    ino_t inode;
    uint32_t call; /* the number under which it was recorded, or 0 */
} KnownFile;

typedef struct {
    KnownFile file;
    char path[PATH_MAX]; /* absolute; empty for the standard input */
    bool named;
} Input;

static char **command_line;
static atomic_int points_under_way;
static KnownFile *known; /* those that have been opened */
static size_t n_known;
static Input latest;
static bool latest_is_measured; /* and has not been opened yet */
static uint8_t *content;
static size_t content_size;

void inputs_note_command_line(char **argv)
{
    command_line = argv;
}

/* As in `tool FILE`, `tool --input=FILE` and `tool -iFILE`. */
static bool is_on_command_line(const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 1; command_line && command_line[0] && command_line[i]; i++) {
        const char *word = command_line[i];
        size_t word_length = strlen(word);
        if (word_length >= length && (word_length == length || word[0] == '-') &&
            strcmp(word + word_length - length, path) == 0)
            return true;
    }
    return false;
}

static size_t content_extent(const void *address, size_t limit, bool *exact)
{
    size_t left = content_size - (size_t)((const uint8_t *)address - content);
    *exact = left <= limit;
    return left < limit ? left : limit;
}

static bool read_descriptor(int fd, long offset, ArgValues *out)
{
    if (!content)
        content = sys_reserve(CONTENT_MAX);
    long size = SYS(pread64, fd, content, CONTENT_MAX, offset);
    content_size = size > 0 ? (size_t)size : 0;
    return size > 0 &&
           args_read(request_spec(), &content, &(ArgMemory){.extent = content_extent}, out);
}

static bool read_file(const void *path, ArgValues *out)
{
    int fd = (int)SYS(open, path, O_RDONLY | O_CLOEXEC);
    bool ok = read_descriptor(fd, 0, out);
    SYS(close, fd);
    return ok;
}

/* What comes through a pipe cannot be seen without taking it, so a file takes the pipe's place. */
static void turn_pipe_into_file(void)
{
    long copy = SYS(memfd_create, "input", 0);
    struct pollfd readable = {STDIN_FILENO, POLLIN, 0};
    size_t total = 0;
    while (total < CONTENT_MAX && SYS(poll, &readable, 1, PIPE_PATIENCE_MS) > 0) {
        char data[PIPE_BUF];
        long got = SYS(read, STDIN_FILENO, data, sizeof data);
        if (got <= 0)
            break;
        total += (size_t)SYS(write, copy, data, got);
    }
    long reader = total ? descriptors_reopen((int)copy, O_RDONLY) : -1;
    if (reader >= 0)
        SYS(dup2, reader, STDIN_FILENO);
    SYS(close, reader);
    SYS(close, copy);
}

static bool read_standard(const void *unused, ArgValues *out)
{
    (void)unused;
    if (SYS(lseek, STDIN_FILENO, 0, SEEK_CUR) == -ESPIPE)
        turn_pipe_into_file();
    return read_descriptor(STDIN_FILENO, SYS(lseek, STDIN_FILENO, 0, SEEK_CUR), out);
}

static bool standard_holds_input(void)
{
    struct stat status = {0};
    SYS(fstat, STDIN_FILENO, &status);
    return S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size > 0);
}

static void log_for_survey(const Input *input)
{
    LogInput header = {input->named, (uint32_t)strlen(input->path)};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)input->path, header.path_size}};
    request_log(LOG_INPUT, parts, COUNT_OF(parts));
}

void inputs_survey_standard(void)
{
    if (standard_holds_input())
        log_for_survey(&(Input){.named = true});
}

void inputs_enter_point(void)
{
    points_under_way++;
}

bool inputs_leave_point(void)
{
    return --points_under_way == 0;
}

const ArgValues *inputs_meet_standard(uintptr_t caller)
{
    static atomic_flag met = ATOMIC_FLAG_INIT;
    /* Once stdio has read ahead, the host already has a part of its own input. */
    if (atomic_flag_test_and_set(&met) || !standard_holds_input() || stdin->_IO_buf_base)
        return NULL;
    latest = (Input){.named = true};
    latest_is_measured = false;
    if (runtime_request->mode != REQUEST_RECORD)
        return calls_match(read_standard, NULL, caller);
    calls_lock();
    if (calls_identify(read_standard, NULL, caller))
        calls_log(NULL, 0, "", true);
    calls_unlock();
    return NULL;
}

/* False unless it is a regular file. Those of /proc and /sys only look so. */
static bool describe_file(int folder, const char *path, Input *input, off_t *size)
{
    int fd = (int)SYS(openat, folder, path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status = {0};
    struct statfs system = {0};
    SYS(fstat, fd, &status);
    SYS(fstatfs, fd, &system);
    bool regular = S_ISREG(status.st_mode) && system.f_type != PROC_SUPER_MAGIC &&
                   system.f_type != SYSFS_MAGIC && status.st_nlink > 0 &&
                   descriptors_path(fd, input->path, sizeof input->path);
    SYS(close, fd);
    input->file = (KnownFile){status.st_dev, status.st_ino, 0};
    input->named = regular && is_on_command_line(path);
    *size = status.st_size;
    return regular;
}

static bool is_same_file(const KnownFile *a, const KnownFile *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static KnownFile *find_known(const KnownFile *file)
{
    for (size_t i = 0; i < n_known; i++) {
        if (is_same_file(&known[i], file))
            return &known[i];
    }
    return NULL;
}

static KnownFile *add_known(const KnownFile *file)
{
    if (!known)
        known = sys_reserve(FILES_MAX * sizeof *known);
    known[n_known] = *file;
    return &known[n_known++];
}

static void note_written(const Input *input)
{
    KnownFile *file = find_known(&input->file);
    if (!file) {
        add_known(&input->file);
    } else if (file->call) {
        uint64_t number = file->call;
        request_log_one(LOG_WRITTEN, &number, sizeof number);
    }
}

/* With the lock. True if the host meets the input here. `opened` gets its entry if it opens it. */
static bool take_note(VivoFileUse use, const Input *input, KnownFile **opened)
{
    if (find_known(&input->file))
        return false;
    bool met = latest_is_measured && is_same_file(&latest.file, &input->file);
    if (use != VIVO_FILE_MEASURE)
        *opened = add_known(&input->file);
    latest = *input;
    latest_is_measured = use == VIVO_FILE_MEASURE;
    return !met;
}

/* With the lock. */
static void record(bool met, KnownFile *opened, uintptr_t caller)
{
    static bool identified;
    if (met)
        identified = points_under_way > 0 && calls_identify(read_file, latest.path, caller);
    if (opened && identified)
        opened->call = calls_log(NULL, 0, latest.path, latest.named);
}

const ArgValues *inputs_meet_file(VivoFileUse use, int folder, const char *path, uintptr_t caller)
{
    RequestMode mode = runtime_request->mode;
    if (mode == REQUEST_SURVEY && use == VIVO_FILE_MEASURE)
        return NULL;
    Input input;
    off_t size;
    if (n_known == FILES_MAX || !describe_file(folder, path, &input, &size))
        return NULL;
    calls_lock();
    KnownFile *opened = NULL;
    bool met = false;
    bool is_written = use == VIVO_FILE_WRITTEN || (use == VIVO_FILE_UPDATE && size == 0);
    if (n_known < FILES_MAX && is_written)
        note_written(&input);
    else if (n_known < FILES_MAX && size > 0)
        met = take_note(use, &input, &opened);
    if (mode == REQUEST_SURVEY && opened)
        log_for_survey(&input);
    else if (mode == REQUEST_RECORD && (met || opened))
        record(met, opened, caller);
    const KnownFile *updated = use == VIVO_FILE_UPDATE ? find_known(&input.file) : NULL;
    if (updated && updated->call)
        updated_files_watch(folder, path, updated->call);
    calls_unlock();
    if (mode == REQUEST_SURVEY || mode == REQUEST_RECORD || !met || !points_under_way)
        return NULL;
    const ArgValues *host = calls_match(read_file, input.path, caller);
    if (host)
        latest = input; /* another thread may have met another since */
    return host;
}

void inputs_replace(const ArgValues *values)
{
    size_t size;
    const uint8_t *bytes = args_input_bytes(values, &size);
    if (latest.path[0])
        files_replace(latest.path, bytes, size);
    else
        descriptors_replace_input(STDIN_FILENO, bytes, size);
}

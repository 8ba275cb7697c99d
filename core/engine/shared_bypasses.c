#include "core/engine/shared_bypasses.h"

struct SharedBypasses {
    const Program *program;

    GMutex lock; /* for the rest */
    Config *config;
    GArray *checksums;
    GArray *bypasses;
    uint32_t *visits; /* by check */
    GArray *news;
};

static void renew_list(SharedBypasses *shared)
{
    g_clear_pointer(&shared->bypasses, g_array_unref);
    shared->bypasses = bypasses_list(shared->program, shared->config, shared->checksums);
}

SharedBypasses *shared_bypasses_new(const Program *program, Config *config, const GArray *checksums)
{
    SharedBypasses *shared = g_new(SharedBypasses, 1);
    *shared = (SharedBypasses){
        .program = program,
        .config = config_ref(config),
        .checksums = g_array_copy((GArray *)checksums),
        .visits = g_new0(uint32_t, program_n_checks(program)),
        .news = g_array_new(false, false, sizeof(ChecksumRow)),
    };
    g_mutex_init(&shared->lock);
    renew_list(shared);
    return shared;
}

void shared_bypasses_free(SharedBypasses *shared)
{
    g_mutex_clear(&shared->lock);
    config_unref(shared->config);
    g_array_unref(shared->checksums);
    g_array_unref(shared->bypasses);
    g_array_unref(shared->news);
    g_free(shared->visits);
    g_free(shared);
}

void shared_bypasses_set_config(SharedBypasses *shared, Config *config)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    config_ref(config);
    config_unref(shared->config);
    shared->config = config;
    renew_list(shared);
}

GArray *shared_bypasses_get(SharedBypasses *shared)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    return g_array_ref(shared->bypasses);
}

/* With the lock held. NULL if the check is no checksum. */
static ChecksumRow *find_news(SharedBypasses *shared, const char *point, uint32_t check)
{
    const Bypass *bypass = bypasses_find(shared->bypasses, check);
    if (!bypass || !bypass->is_checksum)
        return NULL;
    ChecksumRow row = {g_intern_string(point), .checksum = {check, bypass->stored}};
    for (unsigned i = 0; i < shared->news->len; i++) {
        ChecksumRow *known = &g_array_index(shared->news, ChecksumRow, i);
        if (known->point == row.point && known->checksum.check == check)
            return known;
    }
    g_array_append_val(shared->news, row);
    return &g_array_index(shared->news, ChecksumRow, shared->news->len - 1);
}

void shared_bypasses_add_checksum(SharedBypasses *shared, const char *point, Checksum checksum)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    g_array_append_val(shared->checksums, checksum);
    renew_list(shared);
    find_news(shared, point, checksum.check);
}

bool shared_bypasses_note_visit(SharedBypasses *shared, const GArray *comparisons)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    bool is_due = false;
    for (unsigned i = 0; i < comparisons->len; i++) {
        uint32_t visits = ++shared->visits[g_array_index(comparisons, uint32_t, i)];
        is_due |= (visits & (visits - 1)) == 0;
    }
    return is_due;
}

void shared_bypasses_count(SharedBypasses *shared, const char *point, uint32_t check,
                           ChecksumCounts counts)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    ChecksumRow *row = find_news(shared, point, check);
    if (row)
        checksum_counts_add(&row->counts, counts);
}

GArray *shared_bypasses_take_news(SharedBypasses *shared)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    GArray *news = shared->news;
    shared->news = g_array_new(false, false, sizeof(ChecksumRow));
    return news;
}

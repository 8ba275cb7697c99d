#include "views/frame/jobs.h"

#include <time.h>

typedef struct {
    JobContext context; /* first, so that job_post() finds the job */
    Jobs *jobs;
    const JobOps *ops;
    void *owner;
    void *data;
    char *label, *output;
    GArray *reports;
    int64_t started_us, used_us;
    bool dropped;
    bool succeeded;
    GError *error;
} Job;

/* From a job's thread to the main one. A job's last message has neither `deliver` nor `text`. */
typedef struct {
    Job *job;
    TaskEvent event;
    char *text;
    void (*deliver)(void *owner, void *news);
    void *news;
    GDestroyNotify free;
} Message;

typedef struct {
    GSource source;
    Jobs *jobs;
} MessageSource;

struct Jobs {
    const JobListener *listener;
    void *listener_data;
    JobContext context;
    GPtrArray *active; /* of Job, oldest first */
    GThreadPool *workers, *reader;
    GAsyncQueue *messages;
    GSource *mailbox;
    int64_t reader_time_us;

    /* The reader's own. */
    Store *store;
    Reach *reach;
};

/* A flood of build output must not keep keys waiting. */
enum {
    MESSAGES_AT_ONCE = 256
};

static void send_message(Message message)
{
    Jobs *jobs = message.job->jobs;
    g_async_queue_push(jobs->messages, g_memdup2(&message, sizeof message));
    g_source_set_ready_time(jobs->mailbox, 0);
}

void job_post(const JobContext *context, void (*deliver)(void *owner, void *news), void *news,
              GDestroyNotify free)
{
    send_message((Message){.job = (Job *)context, .deliver = deliver, .news = news, .free = free});
}

static void forward_report(TaskEvent event, const char *text, void *job)
{
    send_message((Message){.job = job, .event = event, .text = g_strdup(text)});
}

static int64_t thread_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static bool open_store(const Job *job, Store **store, GError **error)
{
    if (*store || !job->context.project || job->ops->needs_no_store)
        return true;
    *store = store_open(project_state_folder(job->context.project), error);
    return *store != NULL;
}

static void run_job(Job *job)
{
    job->succeeded = !task_cancelled(job->context.task, &job->error) &&
                     job->ops->run(&job->context, job->data, &job->error);
}

static void run_worker(void *data, void *pool_data G_GNUC_UNUSED)
{
    Job *job = data;
    if (open_store(job, &job->context.store, &job->error))
        run_job(job);
    g_clear_pointer(&job->context.store, store_free);
    send_message((Message){.job = job});
}

static void run_reader(void *data, void *pool_data)
{
    Job *job = data;
    Jobs *jobs = pool_data;
    Target *target = job->context.target;
    int64_t before = thread_time_us();
    if (jobs->reach && (!target || reach_program(jobs->reach) != target_program(target)))
        g_clear_pointer(&jobs->reach, reach_free);
    if (target && !jobs->reach)
        jobs->reach = reach_new(target);
    if (open_store(job, &jobs->store, &job->error)) {
        job->context.store = jobs->store;
        job->context.reach = jobs->reach;
        run_job(job);
    }
    job->used_us = thread_time_us() - before;
    send_message((Message){.job = job});
}

static JobContext share_context(Project *project, Config *config, Target *target)
{
    return (JobContext){.project = project ? project_ref(project) : NULL,
                        .config = config ? config_ref(config) : NULL,
                        .target = target ? target_ref(target) : NULL};
}

static void release_context(JobContext *context)
{
    g_clear_pointer(&context->project, project_unref);
    g_clear_pointer(&context->config, config_unref);
    g_clear_pointer(&context->target, target_unref);
}

static void end_job(Jobs *jobs, Job *job)
{
    g_ptr_array_remove(jobs->active, job);
    jobs->reader_time_us += job->used_us;
    if (!job->dropped) {
        if (job->succeeded &&
            !(job->ops->revocable && task_cancelled(job->context.task, &job->error)))
            job->ops->done(job->owner, job->data);
        else if (job->ops->failed)
            job->ops->failed(job->owner, job->error);
        else
            jobs->listener->failed(jobs->listener_data, job->label, job->error);
        jobs->listener->ended(jobs->listener_data);
    }
    if (job->ops->free && job->data)
        job->ops->free(job->data);
    release_context(&job->context);
    task_free(job->context.task);
    g_clear_error(&job->error);
    g_free(job->label);
    g_array_unref(job->reports);
    g_free(job->output);
    g_free(job);
}

static void take_report(Jobs *jobs, Job *job, TaskEvent event, const char *text)
{
    if (event != TASK_OUTPUT) {
        JobReport report = {event, g_strdup(text), g_get_monotonic_time() - job->started_us};
        g_array_append_val(job->reports, report);
    }
    g_free(job->output);
    job->output = g_strdup(event == TASK_STEP ? "" : text);
    jobs->listener->reported(jobs->listener_data, event, text);
}

static bool take_message(Jobs *jobs)
{
    g_autofree Message *message = g_async_queue_try_pop(jobs->messages);
    if (!message)
        return false;
    Job *job = message->job;
    if (message->deliver) {
        if (!job->dropped)
            message->deliver(job->owner, message->news);
        message->free(message->news);
    } else if (message->text) {
        if (!job->dropped)
            take_report(jobs, job, message->event, message->text);
        g_free(message->text);
    } else {
        end_job(jobs, job);
    }
    return true;
}

static gboolean empty_mailbox(GSource *source, GSourceFunc callback G_GNUC_UNUSED,
                              void *data G_GNUC_UNUSED)
{
    g_source_set_ready_time(source, -1);
    for (int i = 0; i < MESSAGES_AT_ONCE; i++) {
        if (!take_message(((MessageSource *)source)->jobs))
            return G_SOURCE_CONTINUE;
    }
    g_source_set_ready_time(source, 0);
    return G_SOURCE_CONTINUE;
}

Jobs *jobs_new(const JobListener *listener, void *data)
{
    static GSourceFuncs mailbox_funcs = {.dispatch = empty_mailbox};
    Jobs *jobs = g_new0(Jobs, 1);
    jobs->listener = listener;
    jobs->listener_data = data;
    jobs->active = g_ptr_array_new();
    jobs->workers = g_thread_pool_new(run_worker, jobs, -1, false, NULL);
    jobs->reader = g_thread_pool_new(run_reader, jobs, 1, false, NULL);
    jobs->messages = g_async_queue_new();
    jobs->mailbox = g_source_new(&mailbox_funcs, sizeof(MessageSource));
    ((MessageSource *)jobs->mailbox)->jobs = jobs;
    g_source_attach(jobs->mailbox, NULL);
    return jobs;
}

void jobs_free(Jobs *jobs)
{
    jobs_drop(jobs, NULL, NULL);
    g_thread_pool_free(jobs->workers, false, true);
    g_thread_pool_free(jobs->reader, false, true);
    while (take_message(jobs))
        ;
    g_source_destroy(jobs->mailbox);
    g_source_unref(jobs->mailbox);
    g_async_queue_unref(jobs->messages);
    g_ptr_array_unref(jobs->active);
    g_clear_pointer(&jobs->reach, reach_free);
    g_clear_pointer(&jobs->store, store_free);
    release_context(&jobs->context);
    g_free(jobs);
}

void jobs_set_context(Jobs *jobs, Project *project, Config *config, Target *target)
{
    JobContext context = share_context(project, config, target);
    release_context(&jobs->context);
    jobs->context = context;
}

static void clear_report(void *report)
{
    g_free(((JobReport *)report)->text);
}

void jobs_start(Jobs *jobs, const JobOps *ops, void *owner, void *data, const char *label)
{
    jobs_drop(jobs, ops, owner);
    Job *job = g_new0(Job, 1);
    *job = (Job){
        .context = share_context(jobs->context.project, jobs->context.config, jobs->context.target),
        .jobs = jobs,
        .ops = ops,
        .owner = owner,
        .data = data,
        .label = g_strdup(label),
        .reports = g_array_new(false, false, sizeof(JobReport)),
        .started_us = g_get_monotonic_time(),
    };
    g_array_set_clear_func(job->reports, clear_report);
    job->context.task = task_new(forward_report, job);
    g_ptr_array_add(jobs->active, job);
    g_thread_pool_push(ops->reader ? jobs->reader : jobs->workers, job, NULL);
}

static bool matches(const Job *job, const JobOps *ops, const void *owner)
{
    return !job->dropped && (!ops || job->ops == ops) && (!owner || job->owner == owner);
}

void jobs_drop(Jobs *jobs, const JobOps *ops, const void *owner)
{
    for (unsigned i = 0; i < jobs->active->len; i++) {
        Job *job = jobs->active->pdata[i];
        if (matches(job, ops, owner)) {
            job->dropped = true;
            task_cancel(job->context.task);
        }
    }
}

bool jobs_running(const Jobs *jobs, const JobOps *ops, const void *owner)
{
    for (unsigned i = 0; i < jobs->active->len; i++) {
        if (matches(jobs->active->pdata[i], ops, owner))
            return true;
    }
    return false;
}

/* Returns how many there are. */
static unsigned find_labelled(const Jobs *jobs, Job **newest)
{
    unsigned count = 0;
    for (unsigned i = 0; i < jobs->active->len; i++) {
        Job *job = jobs->active->pdata[i];
        if (job->label && !task_cancelled(job->context.task, NULL)) {
            *newest = job;
            count++;
        }
    }
    return count;
}

bool jobs_cancel(Jobs *jobs)
{
    Job *job;
    if (find_labelled(jobs, &job) == 0)
        return false;
    task_cancel(job->context.task);
    return true;
}

bool jobs_progress(const Jobs *jobs, JobProgress *progress)
{
    Job *job;
    unsigned count = find_labelled(jobs, &job);
    if (count == 0)
        return false;
    *progress = (JobProgress){
        .label = job->label,
        .task = job->context.task,
        .output = job->output ? job->output : "",
        .reports = job->reports,
        .elapsed_us = g_get_monotonic_time() - job->started_us,
        .others = count - 1,
    };
    return true;
}

int64_t jobs_reader_time_us(const Jobs *jobs)
{
    return jobs->reader_time_us;
}

ActionContext job_action_context(const JobContext *context)
{
    return (ActionContext){context->project, context->config, context->store, context->task};
}

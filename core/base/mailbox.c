#include "core/base/mailbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct Mailbox {
    GAsyncQueue *calls;
    int wakeup_fd;
};

typedef struct {
    MainThreadCall call;
    void *data;
} PostedCall;

Mailbox *mailbox_new(void)
{
    Mailbox *mailbox = g_new(Mailbox, 1);
    *mailbox = (Mailbox){g_async_queue_new(), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    return mailbox;
}

void mailbox_free(Mailbox *mailbox)
{
    g_async_queue_unref(mailbox->calls);
    close(mailbox->wakeup_fd);
    g_free(mailbox);
}

void mailbox_post(Mailbox *mailbox, MainThreadCall call, void *data)
{
    PostedCall *posted = g_new(PostedCall, 1);
    *posted = (PostedCall){call, data};
    g_async_queue_push(mailbox->calls, posted);
    eventfd_write(mailbox->wakeup_fd, 1);
}

int mailbox_fd(const Mailbox *mailbox)
{
    return mailbox->wakeup_fd;
}

void mailbox_run(Mailbox *mailbox)
{
    eventfd_t unused;
    eventfd_read(mailbox->wakeup_fd, &unused);
    for (PostedCall *posted; (posted = g_async_queue_try_pop(mailbox->calls)); g_free(posted))
        posted->call(posted->data);
}

#include "core/campaign/mailbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct Mailbox {
    GAsyncQueue *letters;
    int bell;
};

typedef struct {
    MainThreadCall call;
    void *data;
} Letter;

Mailbox *mailbox_new(void)
{
    Mailbox *mailbox = g_new(Mailbox, 1);
    *mailbox = (Mailbox){g_async_queue_new(), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    return mailbox;
}

void mailbox_free(Mailbox *mailbox)
{
    g_async_queue_unref(mailbox->letters);
    close(mailbox->bell);
    g_free(mailbox);
}

void mailbox_post(Mailbox *mailbox, MainThreadCall call, void *data)
{
    Letter *letter = g_new(Letter, 1);
    *letter = (Letter){call, data};
    g_async_queue_push(mailbox->letters, letter);
    eventfd_write(mailbox->bell, 1);
}

int mailbox_fd(const Mailbox *mailbox)
{
    return mailbox->bell;
}

void mailbox_run(Mailbox *mailbox)
{
    eventfd_t rings;
    eventfd_read(mailbox->bell, &rings);
    for (Letter *letter; (letter = g_async_queue_try_pop(mailbox->letters)); g_free(letter))
        letter->call(letter->data);
}

/* One message with descriptors, over a Unix socket. */
#pragma once

#include <string.h>
#include <sys/socket.h>

#define MESSAGE_FDS_MAX 4

typedef struct {
    struct msghdr header;
    struct iovec body;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
} Message;

/* Makes `message` ready for sendmsg with `n_fds` descriptors, or for recvmsg with room for them. */
static inline int *message_init(Message *message, void *body, size_t size, size_t n_fds)
{
    memset(message, 0, sizeof *message);
    message->body = (struct iovec){body, size};
    message->header.msg_iov = &message->body;
    message->header.msg_iovlen = 1;
    message->header.msg_control = message->control;
    message->header.msg_controllen = CMSG_SPACE(n_fds * sizeof(int));
    struct cmsghdr *control = (struct cmsghdr *)message->control;
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = CMSG_LEN(n_fds * sizeof(int));
    return (int *)CMSG_DATA(control);
}

/* After recvmsg: true if exactly this many descriptors came. */
static inline int message_has_fds(const Message *message, size_t n_fds)
{
    return message->header.msg_controllen >= CMSG_LEN(0) &&
           ((const struct cmsghdr *)message->control)->cmsg_len == CMSG_LEN(n_fds * sizeof(int));
}

/* Sends `size` bytes and, unless it is negative, one descriptor. */
static inline int message_send(int socket, const void *body, size_t size, int fd, int flags)
{
    Message message;
    *message_init(&message, (void *)body, size, 1) = fd;
    if (fd < 0)
        message.header.msg_controllen = 0;
    return sendmsg(socket, &message.header, flags | MSG_NOSIGNAL) == (ssize_t)size;
}

/* As recv. `fd` gets the descriptor that came with the message, or -1. */
static inline ssize_t message_receive(int socket, void *body, size_t size, int *fd, int flags)
{
    Message message;
    const int *fds = message_init(&message, body, size, 1);
    ssize_t got = recvmsg(socket, &message.header, flags | MSG_CMSG_CLOEXEC);
    *fd = got > 0 && message_has_fds(&message, 1) ? *fds : -1;
    return got;
}

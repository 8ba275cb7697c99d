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

#include "tests/support/afl_client.h"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/shm.h>
#include <unistd.h>

#define MAP_SIZE_MAX (1U << 20)

static void *make_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    void *memory = shmat(*id, NULL, 0);
    shmctl(*id, IPC_RMID, NULL);
    return memory;
}

void afl_client_init(AflClient *client)
{
    *client = (AflClient){0};
    client->map = make_segment(MAP_SIZE_MAX, &client->map_id);
    client->input = make_segment(CHANNEL_INPUT_MAX + sizeof(uint32_t), &client->input_id);
    g_assert_no_errno(pipe2(client->requests, O_CLOEXEC));
    g_assert_no_errno(pipe2(client->answers, O_CLOEXEC));
}

void afl_client_clear(AflClient *client)
{
    shmdt(client->map);
    shmdt(client->input);
    for (int end = 0; end < 2; end++) {
        files_close(&client->requests[end]);
        files_close(&client->answers[end]);
    }
    shared_channel_clear(&client->channel);
}

bool afl_client_connect(AflClient *client, Runner *runner, uint32_t map_size, bool always_fork,
                        GError **error)
{
    if (!shared_channel_init(&client->channel, error))
        return false;
    Channel *channel = client->channel.memory;
    channel->map_size = client->map_size = map_size;
    channel->always_fork = always_fork;
    channel->may_run = true;
    channel->quota = UINT64_MAX;
    bool ok =
        runner_serve(runner, &(ChannelRequest){client->map_id, client->input_id, .answer_pid = 1},
                     client->requests[0], client->answers[1], &client->channel, error);
    files_close(&client->answers[1]);
    return ok;
}

uint32_t afl_client_read(const AflClient *client)
{
    uint32_t word = 0;
    g_assert_cmpint(read(client->answers[0], &word, sizeof word), ==, sizeof word);
    return word;
}

void afl_client_write(const AflClient *client, uint32_t word)
{
    g_assert_cmpint(write(client->requests[1], &word, sizeof word), ==, sizeof word);
}

bool afl_client_execute(const AflClient *client, const void *input, size_t size)
{
    *(uint32_t *)client->input = (uint32_t)size;
    memcpy(client->input + sizeof(uint32_t), input, size);
    memset(client->map, 0, client->map_size);
    afl_client_write(client, 0);
    afl_client_read(client);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(client->answers[0], &readable);
    select(client->answers[0] + 1, &readable, NULL, NULL, &(struct timeval){10, 0});
    afl_client_read(client);
    uint64_t seen = 0;
    for (size_t i = 0; i < client->map_size / sizeof *client->map; i++)
        seen |= client->map[i];
    return seen != 0;
}

unsigned afl_client_run_batch(const AflClient *client)
{
    Channel *channel = client->channel.memory;
    unsigned requests = 0;
    channel->command = CHANNEL_RUN_BATCH;
    for (; channel->batch.done < channel->batch.count && channel_has_turn(channel); requests++)
        afl_client_execute(client, "", 1);
    channel->command = CHANNEL_RUN_INPUT;
    return requests;
}

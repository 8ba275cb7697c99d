/* vivo-afl-target: what afl-fuzz starts as its fork server. It greets afl-fuzz, passes its pipes
 * and segments on to the campaign, which has a frozen host serve them, and waits to be killed. */

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "plugins/wire/channel.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

/* AFL++'s fork server protocol. Its arguments tell this program the map's size and AFL++'s version.
 */
#define AFL_REQUESTS 198
#define AFL_ANSWERS 199
#define AFL_HAS_OPTIONS 0x80000001U
#define AFL_OPTION_MAP_SIZE 0x40000000U
#define AFL_OPTION_SHARED_INPUT 0x01000000U

/* From this release on, afl-fuzz expects a greeting with a version. */
#define AFL_VERSIONED_SINCE "4.20"
#define AFL_VERSION_1 0x41464c01U
#define AFL_VERSIONED_MAP_SIZE 1U
#define AFL_VERSIONED_SHARED_INPUT 2U

static bool exchange(uint32_t word)
{
    return write(AFL_ANSWERS, &word, sizeof word) == sizeof word &&
           read(AFL_REQUESTS, &word, sizeof word) == sizeof word;
}

static bool greet_with_options(uint32_t map_size)
{
    return exchange(AFL_HAS_OPTIONS | AFL_OPTION_MAP_SIZE | (map_size - 1) << 1 |
                    AFL_OPTION_SHARED_INPUT);
}

static bool greet_with_version(uint32_t map_size)
{
    const uint32_t words[] = {AFL_VERSIONED_MAP_SIZE | AFL_VERSIONED_SHARED_INPUT, map_size,
                              AFL_VERSION_1};
    return exchange(AFL_VERSION_1) && write(AFL_ANSWERS, words, sizeof words) == sizeof words;
}

/* Linux keeps a removed segment for as long as afl-fuzz has it, and still lets others attach. So
 * none is left behind, however afl-fuzz ends. */
static int adopt_segment(const char *variable)
{
    const char *value = getenv(variable);
    int id = value ? (int)strtol(value, NULL, 10) : -1;
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    return id;
}

int main(int argc, char **argv)
{
    ChannelRequest request = {
        .map_id = adopt_segment("__AFL_SHM_ID"),
        .input_id = adopt_segment("__AFL_SHM_FUZZ_ID"),
        .answer_pid = getpid(),
    };
    if (argc != 3 || request.map_id < 0 || request.input_id < 0)
        return 2;
    uint32_t map_size = (uint32_t)strtoul(argv[1], NULL, 10);
    bool greeted = strverscmp(argv[2], AFL_VERSIONED_SINCE) >= 0 ? greet_with_version(map_size)
                                                                 : greet_with_options(map_size);
    if (!greeted)
        return 1;

    Message message;
    int *fds = message_init(&message, &request, sizeof request, 2);
    fds[CHANNEL_REQUEST_FD] = AFL_REQUESTS;
    fds[CHANNEL_ANSWER_FD] = AFL_ANSWERS;
    if (sendmsg(FUZZER_TARGET_SOCKET, &message.header, 0) < 0)
        return 1;
    close(AFL_REQUESTS);
    close(AFL_ANSWERS);
    for (;;)
        pause();
}

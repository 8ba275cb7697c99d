/* vivo-afl.so: a custom mutator for afl-fuzz. It lets a worker steer stock AFL++ through its
 * documented hooks. It runs in afl-fuzz's only thread, and AFL++ calls it in this order for each
 * entry of its queue that it chooses:
 *
 *   fuzz_count, fuzz are the custom stage, in which the plugin makes the mutants (search.h).
 *   havoc_mutation   comes before each of AFL++'s own changes. Before the first change of a mutant,
 *                    it puts the seed that the scheduler has drawn in the entry's place.
 *   post_process     comes before every execution. Here AFL++'s mutants go into batches, and here
 *                    the plugin waits while its worker has no turn.
 *   queue_new_entry  tells of an input that AFL++ keeps, which is passed on to the worker. */

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugins/afl/link.h"
#include "plugins/afl/log.h"
#include "plugins/afl/random.h"
#include "plugins/afl/search.h"

/* Requests for each entry: those of the custom stage, and the most for havoc. */
#define CUSTOM_REQUESTS 48
#define HAVOC_REQUESTS 16

typedef struct {
    Channel *channel;
    Search *search;
    bool ready;          /* past the calibration of its seeds */
    bool is_prepared;    /* afl_custom_fuzz has readied the channel for the next request */
    bool wants_mutant;   /* the one that havoc is making */
    uint32_t changes;    /* that havoc has made to it */
    uint32_t n_requests; /* of havoc, for this entry */
} Plugin;

VIVO_EXPORT Plugin *afl_custom_init(void *afl, unsigned seed);
VIVO_EXPORT void afl_custom_deinit(Plugin *plugin);
VIVO_EXPORT uint8_t afl_custom_queue_new_entry(Plugin *plugin, const char *path,
                                               const char *parent);
VIVO_EXPORT size_t afl_custom_post_process(Plugin *plugin, uint8_t *input, size_t size,
                                           const uint8_t **out);
VIVO_EXPORT uint32_t afl_custom_fuzz_count(Plugin *plugin, const uint8_t *input, size_t size);
VIVO_EXPORT size_t afl_custom_fuzz(Plugin *plugin, uint8_t *input, size_t size, const uint8_t **out,
                                   uint8_t *other, size_t other_size, size_t capacity);
VIVO_EXPORT uint8_t afl_custom_havoc_mutation_probability(Plugin *plugin);
VIVO_EXPORT size_t afl_custom_havoc_mutation(Plugin *plugin, uint8_t *input, size_t size,
                                             const uint8_t **out, size_t capacity);

Plugin *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    random_seed(seed);
    Plugin *plugin = calloc(1, sizeof *plugin);
    Channel *channel = link_open();
    Search *search = channel ? search_new(channel) : NULL;
    if (!plugin || !search || !log_filter_output()) {
        perror("vivo-afl.so");
        _exit(1);
    }
    *plugin = (Plugin){.channel = channel, .search = search};
    return plugin;
}

void afl_custom_deinit(Plugin *plugin)
{
    search_free(plugin->search);
    free(plugin);
}

uint8_t afl_custom_queue_new_entry(Plugin *plugin, const char *path, const char *parent)
{
    (void)plugin;
    int fd = parent ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        link_send(PLUGIN_FOUND, fd);
        close(fd);
    }
    return 0;
}

uint32_t afl_custom_fuzz_count(Plugin *plugin, const uint8_t *input, size_t size)
{
    if (!plugin->ready)
        link_park(plugin->channel);
    plugin->ready = true;
    plugin->n_requests = 0;
    search_set_entry(plugin->search, (Bytes){input, size});
    return CUSTOM_REQUESTS;
}

size_t afl_custom_fuzz(Plugin *plugin, uint8_t *input, size_t size, const uint8_t **out,
                       uint8_t *other, size_t other_size, size_t capacity)
{
    (void)input;
    (void)size;
    (void)capacity;
    Bytes request = search_next_request(plugin->search, (Bytes){other, other_size});
    plugin->is_prepared = true;
    *out = request.data;
    return request.size;
}

uint8_t afl_custom_havoc_mutation_probability(Plugin *plugin)
{
    (void)plugin;
    return 100;
}

/* AFL++ stacks up to 128 changes, and more of them the longer it has found nothing. So an input is
 * also a mutant after its first 1, 2, 4, 8... changes. */
size_t afl_custom_havoc_mutation(Plugin *plugin, uint8_t *input, size_t size, const uint8_t **out,
                                 size_t capacity)
{
    (void)capacity;
    Search *search = plugin->search;
    Bytes mutant = {input, size};
    uint32_t made = plugin->changes++;
    bool is_power_of_two = !(made & (made - 1));
    if (made == 0) {
        plugin->wants_mutant = search_wants_mutant(search);
        if (plugin->wants_mutant && search_is_steered(search) && search_seed(search).size)
            mutant = search_seed(search);
    } else if (plugin->wants_mutant && is_power_of_two && search_is_steered(search)) {
        search_add(search, mutant);
        plugin->wants_mutant = search_wants_mutant(search);
    }
    *out = mutant.data;
    return mutant.size;
}

/* Empty while the batch has room. */
static Bytes take_havoc_mutant(Plugin *plugin, Bytes mutant)
{
    Search *search = plugin->search;
    plugin->changes = 0;
    if (plugin->wants_mutant) {
        search_add(search, mutant);
        if (search_wants_mutant(search))
            return (Bytes){mutant.data, 0};
    }
    Bytes request = search_next_request(search, (Bytes){0});
    /* This signal makes afl-fuzz leave the entry, without a look at the request's result. */
    if (plugin->channel->command == CHANNEL_RUN_BATCH && ++plugin->n_requests >= HAVOC_REQUESTS)
        raise(SIGUSR1);
    return request;
}

/* It is called before every execution. No timer runs then, so waiting here is no hang. */
size_t afl_custom_post_process(Plugin *plugin, uint8_t *input, size_t size, const uint8_t **out)
{
    Bytes request = {input, size};
    if (plugin->is_prepared)
        plugin->is_prepared = false;
    else if (plugin->changes)
        request = take_havoc_mutant(plugin, request);
    else if (plugin->ready)
        search_let_run(plugin->search);
    *out = request.data;
    return request.size;
}

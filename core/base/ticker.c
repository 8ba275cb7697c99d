#include "core/base/ticker.h"

struct Ticker {
    int64_t interval_us;
    void (*tick)(void *data);
    void *data;
    GAsyncQueue *end; /* anything in it ends the thread */
    GThread *thread;
};

static void *run(void *data)
{
    Ticker *ticker = data;
    while (!g_async_queue_timeout_pop(ticker->end, (uint64_t)ticker->interval_us))
        ticker->tick(ticker->data);
    return NULL;
}

Ticker *ticker_new(int64_t interval_us, void (*tick)(void *data), void *data)
{
    Ticker *ticker = g_new(Ticker, 1);
    *ticker = (Ticker){interval_us, tick, data, .end = g_async_queue_new()};
    ticker->thread = g_thread_new("ticker", run, ticker);
    return ticker;
}

void ticker_free(Ticker *ticker)
{
    if (!ticker)
        return;
    g_async_queue_push(ticker->end, ticker);
    g_thread_join(ticker->thread);
    g_async_queue_unref(ticker->end);
    g_free(ticker);
}

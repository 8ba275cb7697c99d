/* Calls a function again and again from a thread of its own, while the caller is busy. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Ticker Ticker;

/* The first call comes after one interval. */
Ticker *ticker_new(int64_t interval_us, void (*tick)(void *data), void *data);

/* Waits for a call that is under way. None follows. */
void ticker_free(Ticker *ticker);

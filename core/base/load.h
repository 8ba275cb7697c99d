/* How large and how busy the machine is. */
#pragma once

#include <stdint.h>

/* How many processors this process may run on. */
unsigned processor_count(void);

/* The bytes of memory that the machine has, or fewer if a container limits them. */
uint64_t memory_size(void);

/* A limit on the clock, lengthened by as much as the machine's load slows a process down. */
int64_t time_limit_under_load(int64_t idle_us);

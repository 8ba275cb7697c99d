/* Makes a harness that is written for AFL++'s persistent mode run once, on standard input. */

#define __AFL_FUZZ_INIT()                      \
    static unsigned char replay_data[1 << 20]; \
    static int replay_count
#define __AFL_LOOP(limit) (replay_count++ == 0)
#define __AFL_FUZZ_TESTCASE_BUF replay_data
#define __AFL_FUZZ_TESTCASE_LEN fread(replay_data, 1, sizeof replay_data, stdin)

#!/bin/sh
# Sample files that no host reads. The library takes a whole gzip stream, which no mutation makes,
# and has no build file to say that it needs zlib.
. "$(dirname "$0")/../support/e2e.sh"

# write_library LEAST: it takes streams that hold at least so many bytes.
write_library() {
    echo 'int packed_parse(const unsigned char *data, unsigned long size);' >packed.h
    cat >packed.c <<END
#include <zlib.h>
#include "packed.h"
static int packed_is_whole(void) { return 1; }
int packed_parse(const unsigned char *data, unsigned long size)
{
    static unsigned char plain[65536];
    z_stream stream = {(unsigned char *)data, size, 0, plain, sizeof plain};
    inflateInit2(&stream, 31);
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.total_out >= $1 ? packed_is_whole() : 0;
}
END
}

# assert_a_sample_is_unpacked POINT
assert_a_sample_is_unpacked() {
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    expect 0 vivo seeds "$1" --json
    assert_json 'any(.origin == "sample")'
    expect 0 vivo coverage --json
    assert_json '.library.blocks | .covered == .total'
}

a_driver_starts_from_a_large_file_of_the_tree() {
    write_library 20000
    seq 5000 | gzip >numbers.gz
    assert test "$(wc -c <numbers.gz)" -gt 4096
    expect 0 vivo init
    assert_a_sample_is_unpacked fuzz_packed_parse
}

a_point_starts_from_a_file_that_comes_with_afl() {
    write_library 1
    printf '#include "packed.h"\nint main(void) { return packed_parse((unsigned char *)"x", 1); }\n' >host.c
    expect 0 vivo init --build 'cc -c packed.c && cc host.c packed.o -lz -o host' --host ./host
    expect 0 vivo tag packed_parse
    assert_a_sample_is_unpacked packed_parse
}

check a_driver_starts_from_a_large_file_of_the_tree
check a_point_starts_from_a_file_that_comes_with_afl

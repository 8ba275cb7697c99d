#!/bin/sh
# The tags that vivo proposes by itself, for forms of input that are easy to get wrong.
. "$(dirname "$0")/../support/e2e.sh"

build() {
    use_fixture forms
    cp vivo.conf untagged.conf
    vivo functions --json >functions.json
}

enter() {
    cd "$SHARED" || exit
    rm -f .vivo/store.db*
    cp untagged.conf vivo.conf
}

# described FUNCTION FILTER: what `vivo functions` says of it.
described() {
    jq -r --arg name "$1" ".[] | select(.name == \$name) | $2" "$SHARED/functions.json"
}

# proposes FUNCTION 'FUZZ: REQUIRE'
proposes() {
    assert_equal "$(described "$1" .suggestion.doubt)" null
    expect 0 vivo keep "$1"
    assert_equal "$(sed -n "/^\[point \"$1\"\]/,/^until/s/^\(fuzz\|require\) = //p" vivo.conf |
        sed 'N; s/\n/: /')" "$2"
}

fuzzes_settings_within_what_is_passed_and_tested_for() {
    enter
    proposes lines_count_with \
        'text, size, flags: count(text) == size && flags in {orig(flags), 0, 1, 4, 5}'
    proposes cells_parse \
        'text, style, strict: string(text) && style in {orig(style), 1, 2} && strict in {orig(strict), 0, 1}'
    proposes cells_at \
        'data, size, index: count(data) == size && size >= index && index >= 0 && index <= orig(index)'
    assert_equal "$(described lines_count_with '.suggestion.fuzz | join(" ")')" 'text size'
}

leaves_a_string_alone_that_describes_the_values_after_it() {
    cat >packet.c <<'END'
#include <stdarg.h>
#include <string.h>
union value { int number; const char *text; };
int packet_parse_array(const char *address, const char *kinds, const union value *args)
{
    return (int)strlen(address) + (*kinds == 'i' ? args->number : 0);
}
int packet_parse_list(const char *address, const char *kinds, va_list list)
{
    return packet_parse_array(address, kinds, &(union value){va_arg(list, int)});
}
END
    cat >host.c <<'END'
#include <stdarg.h>
int packet_parse_list(const char *address, const char *kinds, va_list list);
static int send(const char *address, const char *kinds, ...)
{
    va_list list;
    va_start(list, kinds);
    return packet_parse_list(address, kinds, list);
}
int main(void) { return send("volume", "i", 3) != 9; }
END
    expect 0 vivo init --build 'cc -c packet.c && cc host.c packet.o -o host' --host ./host
    expect 0 vivo functions --json
    assert_json 'map(select(.name | startswith("packet")).suggestion.fuzz) == [["address"], ["address"]]'
}

gives_a_string_no_length_that_is_named_after_an_array() {
    echo '#include <string.h>
int store_put(const char *key, int *array, size_t array_len) { return strlen(key) + array[array_len - 1]; }' >store.c
    echo '#include <stddef.h>
int store_put(const char *key, int *array, size_t array_len);
int main(void) { return store_put("zero", &(int){0}, 1) != 4; }' >host.c
    expect 0 vivo init --build 'cc -c store.c && cc host.c store.o -o host' --host ./host
    expect 0 vivo functions --json
    assert_json '.[] | select(.name == "store_put").suggestion | .fuzz == ["key"]'
}

finds_a_bug_behind_a_flag_that_no_host_sets() {
    enter
    expect 0 vivo keep lines_count_with
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'any(.function == "lines_count_with" and .kind == "heap-buffer-overflow")'
}

combines_many_flags_but_never_one_that_replaces_the_length() {
    enter
    proposes glyphs_map 'text, length, options: count(text) == length && options in bits(0xca)'
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map(.kind) == ["global-buffer-overflow"]'
}

fuzzes_a_length_for_which_hosts_pass_minus_one() {
    enter
    proposes note_parse 'text, length: count(text) == length'
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo seeds note_parse --all --out seeds
    assert test -n "$(find seeds -type f -size 14c -exec grep -lx 'a long note #1' {} +)"
}

fuzzes_data_in_a_struct_unless_other_members_describe_it() {
    enter
    proposes feed_step \
        'feed->next, feed->avail: count(feed->next) == feed->avail'
    proposes slice_sum \
        'slice->data, slice->size: count(slice->data) == slice->size && slice->size >= slice->pos'
    proposes message_new 'blob->buffer, blob->len: count(blob->buffer) == blob->len'
    assert_equal "$(described picture_corner .suggestion.doubt)" \
        'other members of the struct may depend on its data'
    assert_equal "$(described item_parse .suggestion.doubt)" 'another pointer leads into its input'
}

fuzzes_a_writable_string_unless_the_function_may_lengthen_it() {
    enter
    proposes tree_create 'text: string(text)'
    proposes slice_create 'text: string(text)'
    assert_equal "$(described title_extend .suggestion.doubt)" 'it may write to its string'
}

fuzzes_an_array_of_strings_with_its_count() {
    enter
    proposes names_measure 'names, n: count(names) == n && n >= 1 && n <= 16'
    proposes pairs_compare 'keys, n: count(keys) == n && n >= 1 && n <= orig(n)'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 4000
}

keeps_a_string_terminated_if_its_length_may_be_a_limit() {
    enter
    proposes title_cut 'title, max: string(title) && max <= count(title)'
    proposes label_cut 'label, n: string(label) && n <= count(label)'
    proposes count_references \
        'text, length: string(text) && length >= 0 && length <= count(text)'
}

passes_no_length_of_0_where_that_stands_for_another() {
    enter
    proposes title_hash 'title, title_size: count(title) == title_size && title_size >= 1'
    proposes label_hash 'label, length: count(label) == length && length >= 1'
    proposes motto_hash 'motto, length: count(motto) == length && length >= 1'
    assert_equal "$(described value_put .suggestion.doubt)" \
        'its value came with a length of 0, so a type may tell its size'
}

offers_a_terminator_that_lies_beyond_the_length() {
    enter
    expect 0 vivo tag count_references
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings --json
    expect 0 vivo show "$(json '.[] | select(.point == "count_references").id')"
    assert_out 'string(text)'
}

sizes_a_buffer_whose_length_counts_records() {
    enter
    proposes tags_keep 'tag_list, num_tags: count(tag_list) == num_tags * 4'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 5000
}

keeps_a_wide_string_terminated() {
    enter
    proposes title_parse 'title: string(title)'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 5000
}

takes_no_coincidence_for_a_length() {
    enter
    assert_equal "$(described context_parse .suggestion)" null
    assert_equal "$(described image_sum '.suggestion.fuzz | join(" ")')" pixels
    proposes frame_sum 'frame, frame_bytes: count(frame) == frame_bytes'
    assert_equal "$(described block_realloc .suggestion.doubt)" \
        'it manages the memory, and does not read it'
    proposes word_match 'text: string(text)'
    proposes code_put 'code_block: count(code_block) == orig(count(code_block))'
    proposes label_place 'label: string(label)'
    proposes label_paint \
        'label, shade: string(label) && shade >= 0 && shade <= count(label)'
}

never_fuzzes_the_name_of_a_file() {
    enter
    assert_equal "$(described report_make .suggestion)" null
    assert_equal "$(described report_parse_index .suggestion)" null
    proposes report_load 'name: is_file(name)'
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 500
}

knows_public_functions_that_are_hidden_inline_or_named_by_a_macro() {
    for function in lines_count lines_count_with forms_spare digits_sum digits_sum_n; do
        assert_equal "$function $(described "$function" .role)" "$function public"
    done
    for function in count_references forms_unlisted digits_sum_one _forms_inner; do
        assert_equal "$function $(described "$function" .role)" "$function internal"
    done
}

shared build
check fuzzes_settings_within_what_is_passed_and_tested_for
check leaves_a_string_alone_that_describes_the_values_after_it
check gives_a_string_no_length_that_is_named_after_an_array
check finds_a_bug_behind_a_flag_that_no_host_sets
check combines_many_flags_but_never_one_that_replaces_the_length
check fuzzes_a_length_for_which_hosts_pass_minus_one
check fuzzes_data_in_a_struct_unless_other_members_describe_it
check fuzzes_a_writable_string_unless_the_function_may_lengthen_it
check fuzzes_an_array_of_strings_with_its_count
check keeps_a_string_terminated_if_its_length_may_be_a_limit
check passes_no_length_of_0_where_that_stands_for_another
check offers_a_terminator_that_lies_beyond_the_length
check sizes_a_buffer_whose_length_counts_records
check keeps_a_wide_string_terminated
check takes_no_coincidence_for_a_length
check never_fuzzes_the_name_of_a_file
check knows_public_functions_that_are_hidden_inline_or_named_by_a_macro

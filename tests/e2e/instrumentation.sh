#!/bin/sh
# What vivo-cc does to code: hooks that keep their promises, a model that looks like the source,
# and code that is hard to instrument.
. "$(dirname "$0")/../support/e2e.sh"

export VIVO_ROOT=. VIVO_SANITIZERS=none

# hooks_keep_their_promises SANITIZERS LEVEL
hooks_keep_their_promises() {
    use_fixture hooks
    VIVO_SANITIZERS=$1 vivo-cc "$2" -c hooked.c
    "$(real_clang)" -O0 -I"$SOURCE" -c probe.c
    if [ "$1" = none ]; then set --; else set -- "-fsanitize=$1"; fi
    "$(real_clang)" "$@" probe.o hooked.o -o probe
    expect 0 setarch -R ./probe
    assert_out 'unregistered it'
}

hooks_work_in_a_shared_library_and_are_optional() {
    use_fixture hooks
    vivo-cc -O2 -shared -fPIC -ffunction-sections -Wl,--gc-sections hooked.c -o libhooked.so
    "$(real_clang)" -I"$SOURCE" probe.c -rdynamic ./libhooked.so -o probe
    expect 0 ./probe
    echo 'int chooses(unsigned); int main(void) { return chooses(0xfffffff0); }' >bare.c
    "$(real_clang)" bare.c ./libhooked.so -o bare
    expect 2 ./bare
}

# The scopes make clang route jumps through cleanup blocks, and UBSan adds checks.
blocks_look_like_the_source() {
    cat >flow.c <<'END'
int use(int *);
int flow(int n, int *p)
{
    for (int i = 0; i < n; i++) {
        int local = p[i] << n;
        if (use(&local))
            return 1;
        if (local + 1 == 7)
            break;
    }
    switch (n) {
    case 1:
    case 2:
        return 2;
    default:
        __builtin_abort();
    }
}
END
    VIVO_SANITIZERS=$1 vivo-cc "$2" -c flow.c
    expect 0 model . flow
    assert_equal "$(grep '^  [0-9]' "$OUT")" "$(
        cat <<'END'
  0: lines 2 4 jump>1
  1: lines 4 true>2 false>7
  2: lines 5 6 use() true>3 false>4
  3: lines 7 jump>10
  4: lines 8 true>5 false>6
  5: lines 9 jump>7
  6: lines 4 10 jump>1
  7: lines 11 case=1=2>8 default>9
  8: lines 14 jump>10
  9: lines 16 abort() stops
  10: lines 18 returns
END
    )"
}

constants_become_tokens() {
    use_fixture hooks
    vivo-cc -c hooked.c
    expect 0 model . compares_bytes chooses compares
    for token in MAGIC keyword IHDR RDHI '\xef\xbe' '\xbe\xef'; do
        assert grep -qxF "  token $token" "$OUT"
    done
}

exempt_functions_say_why() {
    cat >odd.c <<'END'
int variadic(int n, ...) { return n; }
static inline __attribute__((always_inline)) void port(int n) { __asm__ volatile("" : : "i"(n)); }
static inline void wants_constant(int n) { __asm__ volatile("" : : "i"(n)); }
__attribute__((naked)) int naked(int n) { __asm__("mov %edi,%eax; ret"); }
inline int only_inline(int n) { return n + 1; }
int target(int n) { return n; }
int tail(int n) { __attribute__((musttail)) return target(n); }
static int ordinary(int n) { return n; }
int old_style(c, f) char c; float f; { return c + (int)f; }
int computed(int n) { static void *to[] = {&&a, &&b}; goto *to[n]; a: return 1; b: return 2; }
int sized(int n, int rows[n][n]) { return rows[1][1]; }
int main(void)
{
    int rows[2][2] = {{0, 0}, {0, 7}};
    port(1);
    wants_constant(2);
    return variadic(1) + naked(2) + only_inline(2) + tail(4) + ordinary(5) + old_style(1, 5.0) +
           computed(1) + sized(2, rows);
}
END
    expect 0 vivo-cc -O2 -w odd.c -o odd
    assert_equal "$(cat "$ERR")" ''
    expect 30 ./odd
    expect 0 model .
    assert grep -q '^function variadic .* exempt: it is variadic' "$OUT"
    assert grep -q '^function port .* exempt: it is always inlined' "$OUT"
    assert grep -q '^function wants_constant .* exempt: .* stay constants' "$OUT"
    assert grep -q '^function naked .* exempt: it is naked' "$OUT"
    assert grep -q '^function only_inline .* exempt: .* no external definition' "$OUT"
    assert grep -q '^function tail .* exempt: it ends in a musttail call' "$OUT"
    assert_equal "$(grep -c exempt "$OUT")" 6
    assert_out 'int (c: char, f: float)'
}

link_time_assertions_still_link() {
    cat >checked.c <<'END'
void size_is_wrong(void), really_missing(void);
static inline int width(int size) { if (size > 8) size_is_wrong(); return size; }
static void never_called(void) { really_missing(); }
int checked(void) { return width(4); }
END
    echo 'int checked(void); int main(void) { return checked(); }' >main.c
    vivo-cc -O2 -c checked.c
    ar rc libchecked.a checked.o
    expect 0 vivo-cc main.c -L. -lchecked -o main
    assert_equal "$(cat "$ERR")" ''
    expect 4 ./main
    echo 'void really_missing(void); int main(void) { really_missing(); }' >broken.c
    expect 1 vivo-cc broken.c
    assert_err really_missing
}

cxx_is_instrumented_too() {
    cat >test.cpp <<'END'
struct Owner { int n; Owner(int v) : n(v) {} Owner(const Owner &o) : n(o.n) {} ~Owner() {} };
inline int shared(unsigned tag) { return tag == 0x12345 ? 1 : 0; }
static int takes(Owner owner) { if (owner.n) throw owner.n; return 0; }
int over(int n) { return n; }
int over(double) { return 2; }
int other();
int main() { try { takes(Owner(3)); } catch (int n) { return over(n) + over(1.0) + shared(n) + other(); } }
END
    { sed -n 2p test.cpp && echo 'int other() { return shared(0x12345); }'; } >other.cpp
    VIVO_SANITIZERS=address,undefined vivo-c++ test.cpp other.cpp -o test
    expect 6 setarch -R ./test
    expect 0 model . takes test.cpp:_Z4overd main
    assert_out 'exempt: it takes a C++ object'
    assert_out 'int (: double)'
    assert_out 'exception>'
}

check hooks_keep_their_promises none -O0
check hooks_keep_their_promises none -O2
check hooks_keep_their_promises address,undefined -O2
check hooks_work_in_a_shared_library_and_are_optional
check blocks_look_like_the_source none -O0
check blocks_look_like_the_source address,undefined -O2
check constants_become_tokens
check exempt_functions_say_why
check link_time_assertions_still_link
check cxx_is_instrumented_too

#!/bin/sh
# A project is configured under vivo-cc as it is under plain clang, and gcc's names and options work.
. "$(dirname "$0")/../support/e2e.sh"

# The sanitizer's runtime defines these, or links their library. The C library alone has none.
FUNCTIONS='crypt lgamma xdr_quad_t __b64_ntop __asan_init'

write_sources() {
    echo 'int value; int main(void) { return value; }' >global.c
    echo 'char lgamma(void); int main(void) { return lgamma(); }' >needs_libm.c
}

# with_both FUNCTION: runs it in ./out with each compiler, and compares what it prints. The two
# have the same path, from which CMake derives the names of other tools.
with_both() {
    mkdir bin
    export VIVO_ROOT="$PWD" CC="$PWD/bin/cc"
    for compiler in "$(real_clang)" "$BUILD/bin/vivo-cc"; do
        ln -sf "$compiler" "$CC"
        rm -rf out && mkdir out
        (cd out && "$1") >"$(basename "$compiler").txt"
    done
    assert diff clang.txt vivo-cc.txt
    cp vivo-cc.txt "$OUT"
}

configure_with_cmake() {
    cmake .. >&2
    cat CMakeCache.txt CMakeFiles/*/CMakeCCompiler.cmake
}

cmake_learns_what_it_does_from_clang() {
    write_sources
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(x C)
include(CheckFunctionExists)
include(CheckCCompilerFlag)
foreach(name $FUNCTIONS)
  check_function_exists(\${name} HAVE_\${name})
endforeach()
check_c_compiler_flag(-fconserve-stack HAVE_GCC_OPTION)
try_compile(HAVE_GLOBAL \${CMAKE_BINARY_DIR} \${CMAKE_SOURCE_DIR}/global.c)
try_compile(HAVE_NO_NEED_OF_LIBM \${CMAKE_BINARY_DIR} \${CMAKE_SOURCE_DIR}/needs_libm.c)
find_library(LIBM m)
END
    with_both configure_with_cmake
    assert_out 'HAVE_GLOBAL:INTERNAL=TRUE'
    assert_out 'HAVE_NO_NEED_OF_LIBM:INTERNAL=FALSE'
    assert_out 'CMAKE_C_SIZEOF_DATA_PTR "8"'
    assert_out '/libm.so'
}

configure_with_meson() {
    meson setup . .. >&2
    cat config.h
}

meson_learns_what_it_does_from_clang() {
    write_sources
    cat >meson.build <<END
project('x', 'c')
cc = meson.get_compiler('c')
found = configuration_data()
foreach name : '$FUNCTIONS'.split()
  found.set10('HAVE_' + name, cc.has_function(name))
endforeach
found.set10('HAVE_GCC_OPTION', cc.has_argument('-fconserve-stack'))
found.set10('HAVE_GLOBAL', cc.links(files('global.c')))
found.set10('HAVE_NO_NEED_OF_LIBM', cc.links(files('needs_libm.c')))
configure_file(output: 'config.h', configuration: found)
END
    with_both configure_with_meson
    assert_out 'HAVE_GLOBAL 1'
    assert_out 'HAVE_NO_NEED_OF_LIBM 0'
}

configure_with_script() {
    ../configure >&2
    cat config.h
}

autoconf_learns_what_it_does_from_clang() {
    printf '%s\n' 'AC_INIT([x], [1])' AC_PROG_CC "AC_CHECK_FUNCS([$FUNCTIONS])" \
        'AC_CHECK_LIB([m], [lgamma])' 'AC_CONFIG_HEADERS([config.h])' AC_OUTPUT >configure.ac
    autoconf && autoheader
    with_both configure_with_script
    assert_out '#undef HAVE_LGAMMA'
    assert_out '#define HAVE_LIBM 1'
}

a_hand_written_script_learns_what_it_does_from_clang() {
    cat >configure <<END
#!/bin/sh
for name in puts $FUNCTIONS; do
    echo "char \$name(void); int main(void) { return \$name(); }" >try.c
    if (\$CC -w -c try.c && \$CC try.o -o try); then echo "has \$name"; else echo "lacks \$name"; fi
done >config.h
END
    chmod +x configure
    with_both configure_with_script
    assert_out 'has puts'
    assert_out 'lacks lgamma'
}

a_probe_finds_a_library_that_was_built_before() {
    echo 'int bundled(int *p) { return *p; }' >bundled.c
    echo 'int bundled(int *p); int main(void) { int n = 0; return bundled(&n); }' >conftest.c
    vivo-cc -c bundled.c
    ar rc libbundled.a bundled.o
    expect 0 vivo-cc conftest.c -L. -lbundled -o conftest
    expect 0 setarch -R ./conftest
}

a_project_in_a_folder_named_like_a_probe_is_instrumented() {
    mkdir -p CMakeFiles/conftest.d && cd CMakeFiles/conftest.d
    write_sources
    VIVO_ROOT=$PWD vivo-cc -c global.c
    expect 0 model .
    assert_out 'function main global.c:1'
}

takes_over_gcc_by_any_name_and_drops_its_tuning() {
    write_sources
    echo 'int parse(const char *text) { return *text; }' >parse.c
    version=$(gcc -dumpversion)
    cat >Makefile <<END
CFLAGS = -O2 -Werror -fconserve-stack -mindirect-branch-register -mtune=intel -fno-tree-vrp
host:
	gcc-$version \$(CFLAGS) -c global.c
	$(gcc -dumpmachine)-gcc \$(CFLAGS) -c parse.c
	$(gcc -dumpmachine)-gcc-$version \$(CFLAGS) global.o parse.o -o host
END
    vivo init --host ./host
    expect 0 vivo build
    assert_equal "$(grep -c 'left out -fconserve-stack' "$ERR")" 1
    expect 0 model .vivo/work/main/tree
    assert_out 'module host executable instrumented'
    expect 1 "$BUILD/lib/vivo/shims/gcc" -fsso-struct=big-endian -c parse.c
    assert_err sso-struct
}

check cmake_learns_what_it_does_from_clang
check meson_learns_what_it_does_from_clang
check autoconf_learns_what_it_does_from_clang
check a_hand_written_script_learns_what_it_does_from_clang
check a_probe_finds_a_library_that_was_built_before
check a_project_in_a_folder_named_like_a_probe_is_instrumented
check takes_over_gcc_by_any_name_and_drops_its_tuning

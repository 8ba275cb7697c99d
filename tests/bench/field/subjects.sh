# shellcheck shell=sh
# shellcheck disable=SC2034 # the other files of this folder read them
# What field.sh knows of each library. Only VIVO_BUILD is ever given to the vivo that is measured
# with nothing typed. Paths are relative to the library's tree.
#
#   PACKAGE      Debian's source package
#   VIVO_BUILD   a build command, where the library's default one could use the network
#   CONFIGURE    writes the headers that the library's sources need
#   LIBRARY      patterns for the library's sources; only their lines are counted
#   NOT_LIBRARY  make's patterns for the files to leave out of those
#   INCLUDES     compiler flags
#   LINKS        libraries to link with, if they are installed
#   HARNESS      the sources of the project's own fuzz harness, if it has one
#   DICTIONARY   that harness's dictionary
#   TOOL         the sources of one of its programs, which stands in for a missing harness
#   TOOL_ARGS    its arguments, with @@ for the input; without @@ it reads standard input
#   SAMPLES      patterns for the tree's sample files

ALL_SUBJECTS='cjson mxml giflib libexif libtiff libpng libxml2 htslib expat openjpeg libwebp libarchive'

describe_subject() {
    PACKAGE=$1 VIVO_BUILD='' CONFIGURE=true NOT_LIBRARY='' INCLUDES='' LINKS=''
    HARNESS='' DICTIONARY='' TOOL='' TOOL_ARGS='@@' SAMPLES=''
    case " $ALL_SUBJECTS " in
    *" $1 "*) "describe_$1" ;;
    *) fail "no subject \"$1\"; there are: $ALL_SUBJECTS" ;;
    esac
}

describe_cjson() {
    LIBRARY='cJSON.c cJSON_Utils.c'
    INCLUDES=-DENABLE_LOCALES
    HARNESS=fuzzing/cjson_read_fuzzer.c
    DICTIONARY=fuzzing/json.dict
    SAMPLES='tests/inputs/test? tests/inputs/test?? tests/json-patch-tests/*.json'
}

describe_mxml() {
    CONFIGURE=./configure
    LIBRARY='mxml-*.c'
    INCLUDES='-D_GNU_SOURCE -D_THREAD_SAFE -D_REENTRANT'
    TOOL=testmxml.c
    SAMPLES=test.xml
}

describe_giflib() {
    LIBRARY='?gif_lib.c gifalloc.c gif_*.c openbsd-reallocarray.c quantize.c'
    TOOL='giftool.c getarg.c qprintf.c'
    TOOL_ARGS=''
    SAMPLES='pic/*.gif tests/*.gif'
}

describe_libexif() {
    CONFIGURE='autoreconf -fi && ./configure --disable-docs'
    LIBRARY='libexif/*.c libexif/*/*.c'
    INCLUDES='-Ilibexif -DGETTEXT_PACKAGE=\"libexif-12\" -DLOCALEDIR=\"/usr/share/locale\"'
    HARNESS=test/test-fuzzer-persistent.c
    SAMPLES='test/testdata/*.jpg'
}

# Its autogen.sh downloads files.
describe_libtiff() {
    PACKAGE=tiff
    CONFIGURE='cmake -S . -B _build'
    LIBRARY='libtiff/tif_*.c'
    NOT_LIBRARY=%/tif_win32.c
    INCLUDES='-Ilibtiff -I_build/libtiff -Iport -I_build/port'
    LINKS='z deflate jpeg jbig Lerc lzma zstd webp'
    HARNESS='contrib/oss-fuzz/tiff_read_rgba_fuzzer.cc libtiff/tif_stream.cxx'
    TOOL=tools/tiffinfo.c
    TOOL_ARGS='-D @@'
    SAMPLES='test/images/*.tif*'
}

describe_libpng() {
    PACKAGE=libpng1.6
    CONFIGURE='cp scripts/pnglibconf.h.prebuilt pnglibconf.h'
    LIBRARY='png*.c'
    NOT_LIBRARY=pngtest.c
    LINKS=z
    HARNESS=contrib/oss-fuzz/libpng_read_fuzzer.cc
    DICTIONARY=contrib/oss-fuzz/png.dict
    SAMPLES='*.png contrib/pngsuite/*.png contrib/testpngs/*.png'
}

describe_libxml2() {
    CONFIGURE='./configure --without-http --without-ftp'
    VIVO_BUILD="$CONFIGURE && make"
    LIBRARY='*.c'
    NOT_LIBRARY='test% run% trio% xmllint.c xmlcatalog.c'
    INCLUDES='-Iinclude -DHAVE_CONFIG_H -D_REENTRANT'
    LINKS='z lzma'
    HARNESS='fuzz/xml.c fuzz/fuzz.c'
    DICTIONARY=fuzz/xml.dict
    TOOL=xmllint.c
    SAMPLES='*.xml doc/*.xml doc/examples/*.xml example/*.xml python/tests/*.xml'
}

describe_htslib() {
    CONFIGURE='autoreconf -i && ./configure --disable-libcurl --disable-gcs --disable-s3 --with-external-htscodecs'
    VIVO_BUILD="$CONFIGURE && make"
    CONFIGURE="$CONFIGURE && make version.h config_vars.h"
    LIBRARY='*.c cram/*.c'
    NOT_LIBRARY='bgzip.c htsfile.c tabix.c plugin.c hfile_%.c'
    LINKS='htscodecs z deflate bz2 lzma'
    HARNESS=test/fuzz/hts_open_fuzzer.c
    TOOL=test/test_view.c
    SAMPLES='test/*.sam test/*.bam test/*.cram test/*.vcf test/*/*.bcf'
}

describe_expat() {
    CONFIGURE='cmake -S expat -B _build -DEXPAT_BUILD_TESTS=OFF -DEXPAT_BUILD_DOCS=OFF'
    LIBRARY='expat/lib/*.c'
    INCLUDES='-Iexpat/lib -I_build -DENCODING_FOR_FUZZING=UTF-8'
    HARNESS=expat/fuzz/xml_parse_fuzzer.c
    SAMPLES='expat/doc/*.xml'
}

# Its tree holds no JPEG 2000 file.
describe_openjpeg() {
    PACKAGE=openjpeg2
    CONFIGURE='cmake -S . -B _build -DBUILD_CODEC=OFF'
    LIBRARY='src/lib/openjp2/*.c'
    NOT_LIBRARY='%_manager.c %_luts.c %/bench_dwt.c %/test_sparse_array.c'
    INCLUDES='-Isrc/lib/openjp2 -I_build/src/lib/openjp2 -DMUTEX_pthread'
    HARNESS=tests/fuzzers/opj_decompress_fuzzer_J2K.cpp
}

describe_libwebp() {
    LIBRARY='src/*/*.c sharpyuv/*.c'
    INCLUDES='-Isrc -msse4.1 -DWEBP_USE_THREAD'
    HARNESS=tests/fuzzer/advanced_api_fuzzer.c
    DICTIONARY=tests/fuzzer/fuzz.dict
    SAMPLES='examples/*.webp webp_js/*.webp'
}

describe_libarchive() {
    CONFIGURE=./configure
    LIBRARY='libarchive/*.c'
    NOT_LIBRARY=%windows.c
    INCLUDES='-Ilibarchive -I/usr/include/libxml2 -DHAVE_CONFIG_H'
    LINKS='z bz2 lzma zstd lz4 b2 xml2 expat crypto acl'
    HARNESS=contrib/oss-fuzz/libarchive_fuzzer.cc
    SAMPLES='libarchive/test/*.uu'
}

# as_harness_input FILE: prints a sample file in the form that the subject's harness reads.
as_harness_input() {
    case $SUBJECT in
    cjson) printf 1111 && cat "$1" && printf '\0' ;; # four options, and a terminated string
    libxml2) printf '\6\0\0\0sample.xml\\\n' && sed 's/\\/&&/g' "$1" ;; # options, a name and its text
    libarchive) uudecode -o /dev/stdout "$1" ;;
    *) cat "$1" ;;
    esac
}

# Prints the tags that someone who knows the library would type, and a host that reaches them.
print_typed_tags() {
    case $SUBJECT in
    libtiff)
        sample=test/images/rgb-3c-8b.tiff
        print_typed_host "_build/tools/tiffinfo -D $sample && _build/tools/tiff2rgba $sample out.tiff"
        print_file_point TIFFOpen name
        echo 'seeds = test/images'
        ;;
    libpng)
        print_typed_host './pngstest contrib/pngsuite/basn2c08.png'
        printf '[point "png_image_begin_read_from_memory"]\nfuzz = memory, size\n'
        printf 'require = count(memory) == size && size <= 65536\nuntil = exit\nseeds = contrib/pngsuite\n'
        ;;
    libxml2)
        print_typed_host './xmllint doc/examples/test?.xml && ./xmllint --valid doc/examples/test2.xml'
        # Its header renames the functions that the library also calls itself.
        print_file_point xmlReadFile__internal_alias filename
        print_file_point xmlCtxtReadFile__internal_alias filename
        ;;
    htslib)
        print_typed_host 'test/test_view -C -t test/c2.fa -p out.cram "test/c1#bounds.sam"'
        print_file_point hts_open_format fn
        ;;
    *) fail "there are no typed tags for $SUBJECT" ;;
    esac
}

# print_typed_host COMMAND
print_typed_host() {
    printf '[host "typed"]\nrun = %s\n' "$1"
}

# print_file_point FUNCTION PARAMETER
print_file_point() {
    printf '[point "%s"]\nfuzz = %s\nrequire = is_file(%s)\nuntil = exit\n' "$1" "$2" "$2"
}

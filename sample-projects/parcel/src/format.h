/* The layout of a parcel, shared by the reader and the writer. */
#pragma once

#define SIGNATURE "PRCL"

#define TAG_ENTRY 0x454c4946U /* "FILE": name size, name, method, two-byte size, packed data */
#define TAG_LABEL 0x4c42414cU /* "LABL": key=value */
#define TAG_SEAL 0x5ea1ed42U  /* a signing tool's digest */

enum {
    SIGNATURE_SIZE = 4,
    CHUNK_HEADER_SIZE = 6,
    ENTRY_HEADER_SIZE = 4,
    MAX_BODY_SIZE = 0xffff
};

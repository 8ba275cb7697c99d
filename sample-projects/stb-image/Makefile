CFLAGS ?= -O2
# A few bytes of header can ask for gigabytes. The library's own limit refuses such pictures.
CPPFLAGS += -DSTBI_MAX_DIMENSIONS=256
LDLIBS = -lm

decode: decode.o stb_image.o stb_image_write.o

clean:
	rm -f decode *.o

.PHONY: clean

CFLAGS ?= -O2 -Wall -Wextra

OBJECTS = src/reader.o src/sums.o

trackinfo: trackinfo.o libtracklog.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

libtracklog.a: $(OBJECTS)
	$(AR) rcs $@ $^

$(OBJECTS) trackinfo.o: src/tracklog.h src/sums.h

clean:
	rm -f *.o src/*.o libtracklog.a trackinfo

.PHONY: clean

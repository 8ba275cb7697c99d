CFLAGS ?= -O2 -Wall -Wextra

OBJECTS = src/codec.o src/label.o src/reader.o src/writer.o

all: parcel tests/test_parcel samples/hello.parcel

libparcel.a: $(OBJECTS)
	$(AR) rcs $@ $^

parcel: tools/parcel.o libparcel.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

tests/test_parcel: tests/test_parcel.o libparcel.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

samples/hello.parcel: parcel samples/a.txt samples/b.txt
	./parcel pack 'note=handle\twith care' samples/a.txt samples/b.txt >$@

$(OBJECTS) tools/parcel.o tests/test_parcel.o: src/parcel.h src/format.h

check: all
	tests/test_parcel

clean:
	rm -f */*.o libparcel.a parcel tests/test_parcel samples/hello.parcel

.PHONY: all check clean
.DELETE_ON_ERROR:

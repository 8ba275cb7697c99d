CFLAGS = -O2 -Wall -Wextra
CPPFLAGS = -Iinclude -D_POSIX_C_SOURCE=200809L
OBJECTS = src/series.o src/protocol.o src/timers.o

libgauge.a: $(OBJECTS)
	$(AR) rcs $@ $(OBJECTS)

$(OBJECTS): include/gauge.h

clean:
	rm -f libgauge.a $(OBJECTS)

.PHONY: clean

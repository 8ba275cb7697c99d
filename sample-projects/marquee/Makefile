CFLAGS ?= -O2 -Wall -Wextra

OBJECTS = src/sign.o src/width.o

board: board.o libmarquee.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

libmarquee.a: $(OBJECTS)
	$(AR) rcs $@ $^

$(OBJECTS) board.o: src/marquee.h

clean:
	rm -f *.o src/*.o libmarquee.a board

.PHONY: clean

# Builds ./host from SOURCES, driver.c and host.c. subject.conf sets the variables.
include subject.conf

host: host.o driver.o libsubject.a
	$(CC) $^ $(LIBS) -o $@

libsubject.a: $(SOURCES:.c=.o)
	$(AR) rcs $@ $^

%.o: %.c
	$(CC) -O1 -w $(FLAGS) -c $< -o $@

# Builds the parsers and their host, in a folder that `stage` has made.
PACKAGES = glib-2.0 jansson libdw libelf
CFLAGS = -O1
CPPFLAGS := -D_GNU_SOURCE -I. $(shell pkg-config --cflags $(PACKAGES))
LDLIBS := $(shell pkg-config --libs $(PACKAGES)) -lm -lstdc++

SOURCES = $(wildcard *.c core/args/*.c core/args/lang/*.c core/program/*.c core/report/*.c) \
	$(addprefix core/findings/,proof/shell_words.c record/group.c record/state_name.c record/verdict_list.c) \
	$(addprefix core/base/,c_tokens.c error.c file_lock.c files.c function_name.c hash.c install.c quantity.c spelling.c strings.c syntax.c task.c text.c) \
	$(addprefix core/project/,config.c config_keys.c config_syntax.c names.c) \
	core/campaign/dictionary_file.c core/driver_build/plan.c core/tagging/afllive_file.c core/tagging/afllive_point.c \
	$(addprefix tests/support/,c_types.c mock_call.c program_model.c rich_call.c sketch.c)

host: $(SOURCES:.c=.o)
	$(CC) $^ $(LDLIBS) -o $@

# Compiles a subject's library and one program straight from their sources, in its configured tree.
# So a tree is configured once for all compilers, and after a patch only what it touches is rebuilt.
#
#   make -f library.mk OUT=FOLDER COMPILER=... ENGINE=... FOLDER/harness FOLDER/tool
#
# subject.mk, in the tree, has the variables that subjects.sh describes. ENGINE gives the harness
# its main function.

include subject.mk

FLAGS = -g -w -I. -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $(INCLUDES)
SOURCES = $(filter-out replay.c $(NOT_LIBRARY),$(sort $(wildcard $(LIBRARY))))
objects = $(1:%=$(OUT)/%.o)
LINK = $(COMPILER) -o $@ $^ -Wl,--as-needed $(LIBS) -lstdc++ -lm -lpthread -ldl

$(OUT)/harness: $(call objects,$(HARNESS)) $(OUT)/library.a
	$(LINK) $(ENGINE)

$(OUT)/tool: $(call objects,$(TOOL)) $(OUT)/library.a
	$(LINK)

$(OUT)/library.a: $(call objects,$(SOURCES))
	rm -f $@ && ar rcs $@ $^

$(call objects,$(HARNESS)): FLAGS += $(HARNESS_FLAGS)

$(OUT)/%.o: %
	@mkdir -p $(@D)
	$(COMPILER) $(FLAGS) -MMD -c $< -o $@

list-sources:
	@printf '%s\n' $(SOURCES)

-include $(wildcard $(patsubst %.o,%.d,$(call objects,$(SOURCES) $(HARNESS) $(TOOL))))

MAKEFLAGS += --no-builtin-rules
.PHONY: list-sources
.DELETE_ON_ERROR:

# SPDX-License-Identifier: BSD-3-Clause
# make ARCH=arm64|armv7 MODE=el2|el1 [TESTING=1] LIBFDT=<its sources> BEARSSL=<its> OUT=<folder>
# `keel` runs this. The core is the same source in every build.

MODE ?= el2
TESTING ?= 0
ARCH := arm64
ARCH_DIR := arch/$(ARCH)
SHIM := ../el1-shim/$(ARCH)
include $(ARCH_DIR)/flags.mk

MODE_SOURCES_el2 := $(addprefix $(ARCH_DIR)/,mode_el2.c trap.c entry_el2.S) $(SHIM)/hvc.S
MODE_SOURCES_el1 := $(addprefix $(ARCH_DIR)/,mode_el1.c entry_el1.S) $(SHIM)/gate.S
TEST_SOURCES_1 := $(wildcard testing/*.c) testing/power_$(ARCH).S
PORTABLE := core services code levels selinux policy ../capability-vault
SOURCES := $(sort $(wildcard $(PORTABLE:=/*.c))) $(MODE_SOURCES_$(MODE)) \
	$(sort $(TEST_SOURCES_$(TESTING))) \
	$(filter-out %/string.c,$(sort $(wildcard arch/arm/*.c))) \
	$(filter-out $(MODE_SOURCES_el2) $(MODE_SOURCES_el1) %/scan.c, \
		$(sort $(wildcard $(ARCH_DIR)/*.[cS])))
FDT_SOURCES := $(addprefix $(LIBFDT)/,fdt.c fdt_ro.c fdt_rw.c fdt_wip.c fdt_addresses.c)
BEARSSL_SOURCES := $(patsubst %,$(BEARSSL)/src/%.c,$(shell sed '/^[^a-z]/d' services/bearssl.txt))
OBJECTS := $(OUT)/libraries.o $(OUT)/fdt.o $(OUT)/scan.o

INCLUDES := -Iinclude $(PORTABLE:%=-I%) -Iarch/arm -I$(ARCH_DIR) -isystem $(LIBFDT) \
	-isystem $(BEARSSL)/inc -isystem arch/arm/libc -DKEEL_TESTING=$(TESTING)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wundef -Wvla -Wmissing-prototypes -Werror
CFLAGS := -std=gnu11 -O2 -g -ffreestanding -fpie -include arch/arm/hidden.h \
	$(PLAIN_ACCESSES) $(ARCH_CFLAGS) \
	-fomit-frame-pointer -fno-stack-protector -fno-asynchronous-unwind-tables \
	-fno-strict-aliasing -ffunction-sections \
	-ffile-prefix-map=$(CURDIR)=. -ffile-prefix-map=$(LIBFDT)=libfdt \
	-ffile-prefix-map=$(BEARSSL)=bearssl
LDFLAGS := -nostdlib $(ARCH_LDFLAGS) -T arch/arm/monitor.ld \
	-Wl,--gc-sections,--build-id=none,--no-warn-rwx-segments

$(OUT)/monitor.bin: $(OUT)/monitor.elf
	$(CROSS_COMPILE)objcopy -O binary $< $@

# Link-time optimisation lets the fast paths cross files without growing the headers.
$(OUT)/monitor.elf: $(SOURCES) $(OBJECTS) Makefile \
		$(wildcard $(PORTABLE:=/*.h) */*.h */*/*.h */*/*.ld)
	$(CROSS_COMPILE)gcc $(CFLAGS) $(WARNINGS) -Wstack-usage=1024 -flto -flto-partition=one \
		$(INCLUDES) $(LDFLAGS) $(SOURCES) $(OBJECTS) -lgcc -o $@

$(OUT)/libraries.o: $(BEARSSL_SOURCES) arch/arm/string.c
	$(CROSS_COMPILE)gcc $(CFLAGS) -Wall -Werror -fno-tree-loop-distribute-patterns $(INCLUDES) \
		-I$(BEARSSL)/src -fdata-sections -nostdlib -r $^ -o $@

$(OUT)/fdt.o: $(FDT_SOURCES) arch/arm/fdt_header.h
	$(CROSS_COMPILE)gcc $(CFLAGS) -O3 -Wall -Werror $(INCLUDES) -include arch/arm/fdt_header.h \
		-fdata-sections -nostdlib -r $(FDT_SOURCES) -o $@

# scan_find() runs only in the lock, when the vector registers hold nothing yet.
$(OUT)/scan.o: $(ARCH_DIR)/scan.c $(ARCH_DIR)/scan.h
	$(CROSS_COMPILE)gcc $(filter-out $(PLAIN_ACCESSES),$(CFLAGS)) -O3 $(WARNINGS) -Iarch/arm -c $< -o $@

# For `keel audit` and compile_commands.json: the compiler's command, then its files.
.PHONY: describe
describe:
	@printf '%s\n' $(CROSS_COMPILE)gcc $(CFLAGS) $(INCLUDES) -I$(BEARSSL)/src -- $(SOURCES) \
		$(ARCH_DIR)/scan.c arch/arm/string.c $(FDT_SOURCES) $(BEARSSL_SOURCES)

.PHONY: tidy
tidy: LIBFDT ?= /usr/include
tidy: BEARSSL ?= $(shell PYTHONPATH=../tools python3 -c \
	'from keel import monitor; print(monitor.bearssl_source())')
tidy: TIDIED ?= $(PORTABLE) testing arch/arm $(ARCH_DIR)
tidy:
	clang-tidy --quiet $(wildcard $(TIDIED:=/*.c)) -- --target=$(TIDY_TARGET) -std=gnu11 \
		-ffreestanding -Iinclude $(PORTABLE:%=-I%) -Iarch/arm -I$(ARCH_DIR) \
		-isystem arch/arm/libc -idirafter $(LIBFDT) -isystem $(BEARSSL)/inc -DKEEL_TESTING=1

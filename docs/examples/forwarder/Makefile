# Builds the forwarder for the DPDK that pkg-config finds. BUILD is the folder for the output.
BUILD ?= build
CFLAGS ?= -O2 -Wall -Wextra

# In 22.11, rte_sched.h itself calls experimental functions.
dpdk_cflags := $(shell pkg-config --cflags libdpdk) -DALLOW_EXPERIMENTAL_API
dpdk_libs := $(shell pkg-config --libs libdpdk) -lrte_net_ring
rpath := -Wl,--disable-new-dtags,-rpath,$(shell pkg-config --variable=libdir libdpdk)

$(BUILD)/forwarder: $(patsubst %.c,$(BUILD)/%.o,$(wildcard *.c))
	$(CC) $(LDFLAGS) -o $@ $^ $(dpdk_libs) $(rpath) -lpcap

$(BUILD)/%.o: %.c $(wildcard *.h)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) $(dpdk_cflags) -c -o $@ $<

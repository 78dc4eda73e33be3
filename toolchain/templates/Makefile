# Builds this design for {{ flow.board.name }}. Written by bayesfab, which it does not need.
#
#   make           {{ bitstream }}, unless the design misses timing
#   make netlist   build/netlist.v, the synthesised design as Verilog
#   make clean

SOURCES := {{ flow.sources.join(" ") }}
CONSTRAINTS := {{ constraints }}
SEED := {{ flow.seed }}
NEXTPNR_OPTIONS := {{ nextpnr_options }}
BITSTREAM := {{ bitstream }}
{%- match family %}
{%- when Family::Ecp5 %}
LAYOUT := build/top.config
NEXTPNR := nextpnr-ecp5 --lpf $(CONSTRAINTS) --textcfg $(LAYOUT)
PACKER := ecppack --compress
{%- when Family::Ice40 %}
LAYOUT := build/top.asc
NEXTPNR := nextpnr-ice40 --pcf $(CONSTRAINTS) --asc $(LAYOUT)
PACKER := icepack
{%- endmatch %}

# Paths stay relative, since YoWASP cannot see absolute ones under /tmp. With `exec`, stopping
# make stops the tool.
RUN := exec sh tools.sh run

# Copying a folder scrambles its times, so checksums decide what is out of date. Each record is
# taken before its step starts and published when the step has succeeded.
NETLIST_RECORD := build/netlist.sha256
BITSTREAM_RECORD := {{ record }}
stale = $(shell { sha256sum -c $1 && ls $2; } >/dev/null 2>&1 || echo FORCE)
STALE_NETLIST := $(call stale,$(NETLIST_RECORD),build/top.json)
STALE_LAYOUT := $(STALE_NETLIST) $(call stale,$(BITSTREAM_RECORD),$(LAYOUT) build/nextpnr.json)
LAYOUT_PRODUCTS := $(BITSTREAM) $(BITSTREAM_RECORD) $(LAYOUT) build/nextpnr.json

.PHONY: bitstream netlist clean FORCE
# nextpnr writes its layout even when timing fails.
.DELETE_ON_ERROR:
.SILENT:

bitstream: $(BITSTREAM)

# YoWASP's Yosys prints nothing once ABC has run, so errors are repeated from the log.
build/top.json: $(STALE_NETLIST)
	rm -f $@ $(NETLIST_RECORD) build/netlist.v build/yosys.log $(LAYOUT_PRODUCTS)
	mkdir -p build
	exec sh tools.sh path yosys >/dev/null
	echo '== Synthesising'
	sha256sum $(SOURCES) synth.ys >$(NETLIST_RECORD).partial
	$(RUN) yosys -q -l build/yosys.log -s synth.ys & trap 'kill $$!; wait' HUP INT TERM; \
		wait $$! || { grep -s ERROR: build/yosys.log >&2; exit 1; }
	mv $(NETLIST_RECORD).partial $(NETLIST_RECORD)

# The ring oscillators need --ignore-loops; synth.ys has refused every other loop.
$(LAYOUT): $(STALE_LAYOUT) | build/top.json
	rm -f $(LAYOUT_PRODUCTS)
	echo '== Placing and routing'
	sha256sum $(CONSTRAINTS) Makefile | cat $(NETLIST_RECORD) - >$(BITSTREAM_RECORD).partial
	$(RUN) $(NEXTPNR) $(NEXTPNR_OPTIONS) --seed $(SEED) --ignore-loops --top top \
		--json build/top.json --report build/nextpnr.json --log build/nextpnr.log

$(BITSTREAM): $(STALE_LAYOUT) | $(LAYOUT)
	echo '== Packing'
	$(RUN) $(PACKER) $(LAYOUT) $@.partial
	mv $@.partial $@
	sha256sum $@ >>$(BITSTREAM_RECORD).partial
	mv $(BITSTREAM_RECORD).partial $(BITSTREAM_RECORD)

netlist: build/top.json
	$(RUN) yosys -q -p 'read_json $<; write_verilog -noattr build/netlist.v'

clean:
	rm -rf build


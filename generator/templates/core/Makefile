# Runs the example testbench in Verilator. Written by bayesfab, which it does not need.

RTL := {{ sources.join(" ") }}

# Verilator's makefiles cannot work in a folder whose path has a space, so they get one of their own.
.PHONY: test
test:
	@command -v verilator >/dev/null || { echo 'Verilator is missing: sudo apt-get install verilator' >&2; exit 1; }
	@scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		cp -R rtl include/*.h sim/testbench.cpp "$$scratch" && cd "$$scratch" && \
		verilator --cc --exe --build -j 0 -Wall -Wno-DECLFILENAME -CFLAGS -std=c++17 \
			--top-module bayesfab_core $(RTL) testbench.cpp >/dev/null && \
		obj_dir/Vbayesfab_core


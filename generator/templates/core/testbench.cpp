// Drives the core through its Wishbone port as a processor would, takes its stream of draws, prints
// the marginals, and fails unless all is as the golden model says.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <vector>

#include "Vbayesfab_core.h"
#include "bayesfab.h"
#include "query.h"

namespace {

VerilatedContext context;
Vbayesfab_core core(&context);
std::vector<uint32_t> last_draw(std::size(bayesfab_query_last_draw));
uint32_t draws = 0;

void tick() {
    core.clock = 0;
    core.eval();
    if (core.o_draw_valid && core.i_draw_ready) {
        memcpy(last_draw.data(), &core.o_draw, (BAYESFAB_DRAW_BITS + 7) / 8);
        ++draws;
    }
    core.clock = 1;
    core.eval();
}

void expect(const char* what, uint32_t index, uint32_t found, uint32_t expected) {
    if (found == expected) return;
    fprintf(stderr, "%s %u is %u, where the golden model has %u\n", what, index, found, expected);
    exit(1);
}

uint32_t access(uint32_t address, bool is_write, uint32_t word) {
    core.i_wb_cyc = core.i_wb_stb = 1;
    core.i_wb_we = is_write;
    core.i_wb_adr = address;
    core.i_wb_dat = word;
    tick();
    for (int waited = 0; waited < 100 && !core.o_wb_ack; ++waited) tick();
    expect("the acknowledge at address", address, core.o_wb_ack, 1);
    word = core.o_wb_dat;
    tick();
    core.i_wb_cyc = core.i_wb_stb = 0;
    return word;
}

uint32_t read_word(uint32_t address) { return access(address, false, 0); }
void write_word(uint32_t address, uint32_t word) { access(address, true, word); }

void load_query() {
    for (const uint32_t* next = bayesfab_query_setup; next != std::end(bayesfab_query_setup);) {
        const uint32_t address = *next++, length = *next++;
        for (uint32_t offset = 0; offset < length; ++offset) write_word(address + offset, *next++);
    }
}

void run() {
    for (const uint8_t byte : bayesfab_query_seed) write_word(BAYESFAB_SEED, byte);
    write_word(BAYESFAB_START, BAYESFAB_QUERY_CYCLES);
    for (uint32_t polls = 0; read_word(BAYESFAB_STATUS) & BAYESFAB_STATUS_BUSY; ++polls) {
        expect("busy after poll", polls, polls > BAYESFAB_QUERY_CYCLES, 0);
    }
    const uint32_t faults = BAYESFAB_STATUS_OVERFLOW | BAYESFAB_STATUS_TOO_HEAVY;
    expect("the fault flags of run", 0, read_word(BAYESFAB_STATUS) & faults, 0);
    expect("the clocks of run", 0, read_word(BAYESFAB_CYCLES), BAYESFAB_QUERY_CYCLES);
}

void print_marginal(const bayesfab_variable& variable) {
    std::vector<uint32_t> counts;
    double total = 0;
    for (uint32_t counter = variable.counter; counts.size() < variable.states; ++counter) {
        counts.push_back(read_word(BAYESFAB_COUNTERS + counter));
        expect("counter", counter, counts.back(), bayesfab_query_counters[counter]);
        total += counts.back();
    }
    for (uint32_t state = 0; state < variable.states; ++state) {
        printf("%s=%s %.3f\n", variable.name, variable.state_names[state], counts[state] / total);
    }
}

}  // namespace

int main() {
    core.i_draw_ready = 1;
    core.i_reset = 1;
    tick();
    core.i_reset = 0;
    expect("register", BAYESFAB_VERSION, read_word(BAYESFAB_VERSION), BAYESFAB_VERSION_VALUE);
    expect("register", BAYESFAB_HASH, read_word(BAYESFAB_HASH), BAYESFAB_HASH_VALUE);

    load_query();
    run();
    printf("Evidence: %s\n", BAYESFAB_QUERY_EVIDENCE);
    for (const bayesfab_variable& variable : bayesfab_variables) print_marginal(variable);
    for (uint32_t word = 0; word < last_draw.size(); ++word) {
        expect("the last streamed draw's word", word, last_draw[word], bayesfab_query_last_draw[word]);
    }
    printf("The counters and the last of %u draws match the golden model.\n", draws);
    core.final();
}

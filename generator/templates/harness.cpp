// Drives the top level in Verilator through its UART pins, on behalf of a host on standard input
// and output. Numbers are little-endian.
//
//   'X' u32 n, n bytes, u32 idle, u32 wanted   send the bytes; run on until `wanted` bytes have come
//                                              or for `idle` clocks; answer u32 m, m bytes
//   'B' u32 chip, u32 host                     set a bit's clocks on the chip, and in 1/256 here
//   'N' u32 seed, u32 ones                     make the ring oscillators' stand-in high in `ones`/256
//   'R'                                        drop the PLL's lock for a moment, which resets the chip
//   'W'                                        if built with --trace, record to the file that is
//                                              the program's argument from now on
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "Vtop.h"
#include "verilated.h"
#include "verilated_syms.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

constexpr uint64_t kClock = 256;

void read_exactly(void* into, size_t bytes) {
    if (fread(into, 1, bytes, stdin) != bytes) exit(0);
}

uint32_t read_number() {
    uint32_t number;
    read_exactly(&number, sizeof number);
    return number;
}

class Bench {
public:
    Bench() : top_(&context_) {
        jitter_ = knob("TOP.top.rings", "jitter");
        locked_ = knob("TOP.top.pll", "locked");
        bit_period_ = knob("TOP.top", "bit_period");
        top_.i_uart = 1;
#ifdef BUTTON_RELEASED
        top_.i_button = BUTTON_RELEASED;
#endif
#if VM_TRACE
        context_.traceEverOn(true);
        top_.trace(&trace_, 99);
#endif
    }

    void record(const char* waveform) {
#if VM_TRACE
        trace_.open(waveform);
#endif
        (void)waveform;
    }

    void exchange() {
        std::vector<uint8_t> bytes(read_number());
        read_exactly(bytes.data(), bytes.size());
        const uint32_t idle = read_number(), wanted = read_number();
        uint64_t bit_end = now_;
        for (const uint8_t byte : bytes) {
            for (unsigned frame = 0x200 | byte << 1; frame; frame >>= 1) {
                top_.i_uart = frame & 1;
                for (bit_end += bit_time_; now_ < bit_end;) tick();
            }
        }
        for (uint32_t clock = 0; clock < idle && heard_.size() < wanted; ++clock) tick();
#if VM_TRACE
        trace_.flush();
#endif
        const uint32_t count = heard_.size();
        fwrite(&count, sizeof count, 1, stdout);
        fwrite(heard_.data(), 1, count, stdout);
        fflush(stdout);
        heard_.clear();
    }

    void set_rates() {
        poke(bit_period_, read_number() - 1);
        bit_time_ = read_number();
    }

    void set_noise() {
        noise_.seed(read_number());
        ones_ = read_number();
    }

    void reset() {
        poke(locked_, 0);
        for (int clock = 0; clock < 8; ++clock) tick();
        poke(locked_, 1);
    }

private:
    // Null in a synthesised netlist, which has no knobs.
    VerilatedVar* knob(const char* scope_name, const char* name) {
        const VerilatedScope* scope = context_.scopeFind(scope_name);
        return scope ? scope->varFind(name) : nullptr;
    }

    static void poke(VerilatedVar* knob, uint32_t value) {
        if (knob) memcpy(knob->datap(), &value, knob->entSize());
    }

    void tick() {
        poke(jitter_, (noise_() >> 8 & 255) < ones_);
        for (const int level : {0, 1}) {
            top_.i_oscillator = level;
            top_.eval();
#if VM_TRACE
            if (trace_.isOpen()) trace_.dump(2 * now_ / kClock + level);
#endif
        }
        now_ += kClock;
        listen();
    }

    void listen() {
        if (bits_heard_ < 0) {
            if (top_.o_uart) return;
            bits_heard_ = 0;
            frame_ = 0;
            next_sample_ = now_ + bit_time_ / 2 - kClock / 2;
        }
        if (now_ < next_sample_) return;
        next_sample_ += bit_time_;
        frame_ |= top_.o_uart << bits_heard_;
        if (++bits_heard_ == 10) {
            heard_.push_back(frame_ >> 1);
            bits_heard_ = -1;
        }
    }

    VerilatedContext context_;
    Vtop top_;
#if VM_TRACE
    VerilatedVcdC trace_;
#endif
    VerilatedVar *jitter_, *locked_, *bit_period_;
    std::mt19937 noise_;
    uint32_t ones_ = 128;
    uint64_t now_ = 0, bit_time_ = kClock, next_sample_ = 0;
    int bits_heard_ = -1;
    unsigned frame_ = 0;
    std::vector<uint8_t> heard_;
};

}  // namespace

int main(int argc, char** argv) {
    static Bench bench;
    for (;;) {
        switch (getchar()) {
            case 'X': bench.exchange(); break;
            case 'B': bench.set_rates(); break;
            case 'N': bench.set_noise(); break;
            case 'R': bench.reset(); break;
            case 'W': bench.record(argv[argc - 1]); break;
            case EOF: return 0;
            default: return 1;
        }
    }
}

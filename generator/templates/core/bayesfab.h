/* The registers of this bayesfab core. Addresses count 32-bit words, as i_wb_adr does. */
#ifndef BAYESFAB_H
#define BAYESFAB_H

#include <stdint.h>
{% for (name, value, about) in constants %}
/* {{ about }} */
#define BAYESFAB_{{ name }} {{ "{:#x}"|format(value) }}u
{%- endfor %}

struct bayesfab_variable {
    const char *name;
    uint32_t states;
    const char *const *state_names;
    /* State s has the counter at BAYESFAB_COUNTERS + counter + s. */
    uint32_t counter;
    /* Its place in a draw, on o_draw and from BAYESFAB_DRAW on. */
    uint32_t draw_offset, draw_bits;
};
{% for variable in variables %}
static const char *const bayesfab_states_{{ loop.index0 }}[] = { {{ variable.states.join(", ") }} };
{%- endfor %}

#define BAYESFAB_VARIABLES {{ variables.len() }}u
static const struct bayesfab_variable bayesfab_variables[BAYESFAB_VARIABLES] = {
{%- for variable in variables %}
    { {{ variable.name }}, {{ variable.states.len() }}, bayesfab_states_{{ loop.index0 }}, {{ variable.counter }}, {{ variable.draw_offset }}, {{ variable.draw_bits }} },
{%- endfor %}
};

#endif


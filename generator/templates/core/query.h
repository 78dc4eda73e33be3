/* One query: the writes that load its evidence, and the golden model's answer to a seeded run.
 * `bayesfab gen` with other evidence rewrites this file and leaves the RTL as it is. */
#ifndef BAYESFAB_QUERY_H
#define BAYESFAB_QUERY_H

#include <stdint.h>

#define BAYESFAB_QUERY_EVIDENCE {{ evidence }}

/* Stretches of words, each led by its first address and its length. */
static const uint32_t bayesfab_query_setup[] = {
{%- for write in example.setup %}
    {{ "{:#x}"|format(write.address) }}, {{ write.words.len() }},
{{ self::rows(write.words) }}
{%- endfor %}
};

#define BAYESFAB_QUERY_CYCLES {{ example.cycles }}u
static const uint8_t bayesfab_query_seed[] = {
{{ self::rows(example.seed) }}
};
static const uint32_t bayesfab_query_counters[] = {
{{ self::rows(example.counters) }}
};
static const uint32_t bayesfab_query_last_draw[] = {
{{ self::rows(example.last_draw) }}
};

#endif


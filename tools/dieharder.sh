#!/bin/sh
# Runs dieharder on the bits that a model's lanes use: one lane, then four neighbours in turn.
#
#   dieharder.sh LANE_BITS MODEL [LAGS]
#
# LAGS is how many of rgb_lagged_sum's 33 lags to try; all of them take longer than all the rest.
# It fails if a test fails that the generators' linearity does not explain (docs/accuracy.md).
set -eu
lane_bits=$1 model=$2 lags=${3:-4}
explained='dab_monobit2'

battery() {
    # Dieharder itself rates tests 5, 6 and 7 as suspect, and 14 as not to be used.
    for test in 0 1 2 3 4 8 9 10 11 12 13 15 16 17 100 101 102 204 205 206 207 208 209; do
        echo "-d $test"
    done
    seq -f '-d 200 -n %g' 1 12
    seq -f '-d 201 -n %g -t 10000 -p 1000' 2 5
    seq -f '-d 202 -n %g' 2 5
    seq -f '-d 203 -n %g' 0 $((lags - 1))
}

results=$(mktemp)
trap 'rm -f "$results"' EXIT
for lanes in 1 4; do
    battery | while read -r options; do
        # shellcheck disable=SC2086 # the options are several words
        "$lane_bits" "$model" $lanes | dieharder -g 200 $options | grep -E 'PASSED|WEAK|FAILED' |
            sed "s/^/$lanes lanes /"
    done | tee -a "$results"
done
for verdict in PASSED WEAK FAILED; do
    echo "$verdict: $(grep -c $verdict "$results")"
done
grep -q PASSED "$results" && ! grep FAILED "$results" | grep -vE "$explained"

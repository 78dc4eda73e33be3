//! Clocks against the documented PLL limits, recomputed from the emitted parameters.

use bayesfab_boards::{Board, Clock, Family};

fn parameter(board: &Board, clock: &Clock, name: &str) -> f64 {
    let parameters = board.pll(clock).parameters;
    let (_, literal) = parameters.iter().find(|(key, _)| *key == name).unwrap();
    literal.rsplit("'d").next().unwrap().parse().unwrap()
}

/// The output in MHz, after checking every limit on the way to it.
fn legal_output_mhz(board: &Board, clock: &Clock) -> f64 {
    let within = |value: f64, low: f64, high: f64| {
        assert!(
            (low - 1e-9..=high + 1e-9).contains(&value),
            "{value} in {clock:?} of {}",
            board.name
        );
        value
    };
    let field = |name, low, high| within(parameter(board, clock, name), low, high);
    let input = f64::from(board.oscillator_hz) / 1e6;
    match board.chip().family {
        Family::Ecp5 => {
            let detector = within(input / field("CLKI_DIV", 1., 128.), 10., 400.);
            let feedback = within(detector * field("CLKFB_DIV", 1., 80.), 10., 400.);
            let vco = within(feedback * field("CLKOP_DIV", 1., 128.), 400., 800.);
            within(vco / field("CLKOS_DIV", 1., 128.), 10., 400.)
        }
        Family::Ice40 => {
            let detector = within(input / (field("DIVR", 0., 15.) + 1.), 10., 133.);
            let vco = within(detector * (field("DIVF", 0., 127.) + 1.), 533., 1066.);
            within(vco / field("DIVQ", 1., 6.).exp2(), 16., 275.)
        }
    }
}

#[test]
fn every_clock_is_legal_and_reaches_the_baud_rate() {
    let oscillators = [
        10_000_000,
        16_000_000,
        27_000_000,
        33_333_333,
        48_000_000,
        133_000_000,
    ];
    let custom = ["ecp5", "ice40"].into_iter().flat_map(|name| {
        oscillators.map(|oscillator_hz| Board {
            oscillator_hz,
            ..Board::find(name).unwrap()
        })
    });
    for board in Board::all().into_iter().chain(custom) {
        let clocks = board.clocks();
        assert!(clocks.len() > 30, "{board:?}");
        assert!(clocks.is_sorted_by(|a, b| a.hz + 1.0 < b.hz));
        for clock in &clocks {
            assert!((legal_output_mhz(&board, clock) * 1e6 - clock.hz).abs() < 1e-3);
            assert!(clock.hz <= board.chip().ceiling_hz);
            assert!(clock.clocks_per_bit >= 8);
            let baud = clock.hz / f64::from(clock.clocks_per_bit);
            assert!((baud / f64::from(board.baud) - 1.0).abs() < 0.010_000_1);
        }
    }
}

fn parameters_at<const N: usize>(board: &Board, hz: f64, names: [&str; N]) -> [f64; N] {
    let clock = board
        .clocks()
        .into_iter()
        .find(|clock| clock.hz == hz)
        .unwrap();
    names.map(|name| parameter(board, &clock, name))
}

#[test]
fn settings_match_ecppll() {
    let names = ["CLKI_DIV", "CLKFB_DIV", "CLKOP_DIV", "CLKOS_DIV"];
    assert_eq!(
        parameters_at(&Board::find("ecp5").unwrap(), 143.75e6, names),
        [1., 1., 23., 4.]
    );
}

#[test]
fn settings_match_icepll() {
    for (oscillator_hz, hz, expected) in [
        (12_000_000, 48e6, [0., 63., 4., 1.]),
        (12_000_000, 99e6, [0., 65., 3., 1.]),
        (25_000_000, 60_156_250., [1., 76., 4., 1.]),
        (100_000_000, 75e6, [0., 5., 3., 5.]),
    ] {
        let board = Board {
            oscillator_hz,
            ..Board::find("icestick").unwrap()
        };
        assert_eq!(
            parameters_at(&board, hz, ["DIVR", "DIVF", "DIVQ", "FILTER_RANGE"]),
            expected
        );
    }
}

#[test]
fn only_an_oscillator_on_the_pll_pad_uses_the_pad_primitive() {
    for (name, primitive) in [
        ("icebreaker", "SB_PLL40_PAD"),
        ("icestick", "SB_PLL40_CORE"),
    ] {
        let board = Board::find(name).unwrap();
        assert_eq!(board.pll(&board.clocks()[0]).primitive, primitive);
    }
}

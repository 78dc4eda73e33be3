//! The rules that a board must meet beyond its schema.

use itertools::Itertools;

use crate::clock::{BAUD_TOLERANCE, MIN_CLOCKS_PER_BIT};
use crate::{Board, Family, Fault, LoaderTarget, Pll};

/// Rates that serial bridges commonly carry, fastest first.
const COMMON_BAUDS: [u32; 4] = [3_000_000, 2_000_000, 1_000_000, 115_200];
/// The slowest common rate. Below it, a handshake alone takes seconds.
const MIN_BAUD: u32 = 9_600;

impl Board {
    /// Finds the first broken rule. A board that passes has a clock, and all of its text that
    /// reaches a Makefile, a constraint or a command is a plain word.
    pub fn validate(&self) -> Result<(), Fault> {
        self.check_text()?;
        self.check_speed_grade()?;
        self.check_family_keys()?;
        self.check_pins()?;
        self.check_oscillator()?;
        self.check_baud()?;
        self.check_loader()
    }

    fn check_text(&self) -> Result<(), Fault> {
        check_word("name", &self.name)?;
        check_word("package", &self.package)?;
        check_line("description", &self.description)?;
        check_line("link_hint", self.link_hint.as_deref().unwrap_or_default())?;
        self.usb.iter().enumerate().try_for_each(|(index, bridge)| {
            let revision = bridge.revision.as_deref().unwrap_or_default();
            check_line(&format!("usb.{index}.revision"), revision)
        })
    }

    fn check_speed_grade(&self) -> Result<(), Fault> {
        let (device, grades) = (self.device.name(), self.device.speed_grades());
        let remedy = match grades {
            [] => "remove `speed_grade`".to_owned(),
            _ => format!(
                "set `speed_grade` to the digit after {device}- on the chip: {}",
                grades.iter().join(" or ")
            ),
        };
        match self.speed_grade {
            Some(grade) if !grades.contains(&grade) => Err(Fault::new(
                "speed_grade",
                format!("the {device} has no speed grade {grade}"),
                remedy,
            )),
            None if !grades.is_empty() => Err(Fault::new(
                "device",
                format!("the {device} needs a speed grade"),
                remedy,
            )),
            _ => Ok(()),
        }
    }

    /// A key that this family would ignore is a sign of a mistake.
    fn check_family_keys(&self) -> Result<(), Fault> {
        let foreign = match self.chip().family {
            Family::Ecp5 => self
                .oscillator_on_pll_pad
                .then(|| "oscillator_on_pll_pad".to_owned()),
            Family::Ice40 => {
                let button = self.button.as_ref().and_then(|button| button.io_standard);
                let led = self.leds.iter().position(|led| led.io_standard.is_some());
                (self.io_standard.map(|_| "io_standard".to_owned()))
                    .or(led.map(|index| format!("leds.{index}.io_standard")))
                    .or(button.map(|_| "button.io_standard".to_owned()))
            }
        };
        foreign.map_or(Ok(()), |key| {
            let cause = format!("`{key}` does not apply to the {}", self.device.name());
            Err(Fault::new(&key, cause, "remove it"))
        })
    }

    fn check_pins(&self) -> Result<(), Fault> {
        let ports = self.ports();
        for (index, port) in ports.iter().enumerate() {
            if !is_pin_name(port.pin) {
                return Err(Fault::new(
                    &port.key,
                    format!("{:?} is not the name of a pin", port.pin),
                    "write a ball in capitals, such as \"G2\", or a lead's number, such as \"35\"",
                ));
            }
            if let Some(first) = ports[..index].iter().find(|other| other.pin == port.pin) {
                return Err(Fault::new(
                    &port.key,
                    format!(
                        "pin {} is claimed by both `{}` and `{}`",
                        port.pin, first.key, port.key
                    ),
                    "give each signal a pin of its own",
                ));
            }
        }
        Ok(())
    }

    fn check_oscillator(&self) -> Result<(), Fault> {
        let range = Pll::reference_range_hz(self.chip().family);
        if range.contains(&f64::from(self.oscillator_hz)) {
            return Ok(());
        }
        Err(Fault::new(
            "oscillator_hz",
            format!(
                "an oscillator of {} MHz is not supported: the PLL of the {} takes {} to {} MHz",
                self.oscillator_mhz(),
                self.device.name(),
                range.start() / 1e6,
                range.end() / 1e6
            ),
            "state the frequency in hertz, or use a pin with a clock in that range",
        ))
    }

    fn check_baud(&self) -> Result<(), Fault> {
        let cause = if self.baud < MIN_BAUD {
            format!(
                "{} baud is not supported: the slowest rate is {MIN_BAUD}",
                self.baud
            )
        } else if self.clocks().is_empty() {
            format!(
                "{} baud is unreachable: no PLL output comes within {}% of it with a whole number \
                 of clocks a bit, at least {MIN_CLOCKS_PER_BIT}",
                self.baud,
                BAUD_TOLERANCE * 100.0
            )
        } else {
            return Ok(());
        };
        let reachable = |&baud: &u32| {
            !Board {
                baud,
                ..self.clone()
            }
            .clocks()
            .is_empty()
        };
        let rates = COMMON_BAUDS.into_iter().filter(reachable).join(", ");
        Err(Fault::new(
            "baud",
            cause,
            format!("use one of these that the bridge carries: {rates}"),
        ))
    }

    fn check_loader(&self) -> Result<(), Fault> {
        let Some(loader) = &self.loader else {
            return Ok(());
        };
        if loader.targets.is_empty() {
            return Err(Fault::new(
                "loader.targets",
                "the loader has no target",
                "add { board = \"NAME\" } with a name from `openFPGALoader --list-boards`",
            ));
        }
        loader
            .targets
            .iter()
            .enumerate()
            .try_for_each(|(index, target)| {
                let (LoaderTarget::Board(name) | LoaderTarget::Cable(name)) = target;
                check_word(&format!("loader.targets.{index}"), name)
            })
    }
}

/// A word means nothing to make, a shell or an option parser.
fn check_word(key: &str, text: &str) -> Result<(), Fault> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(plain) {
        return Ok(());
    }
    Err(Fault::new(
        key,
        format!("{text:?} is not a plain word"),
        "start with a letter or digit, and use only ASCII letters, digits, '-', '_' and '.'",
    ))
}

fn check_line(key: &str, text: &str) -> Result<(), Fault> {
    if text.contains(char::is_control) {
        let cause = format!("`{key}` holds a line break or another control character");
        return Err(Fault::new(key, cause, "write it as one line of text"));
    }
    Ok(())
}

/// Accepts one spelling of each pin, so that comparing names finds every clash.
fn is_pin_name(pin: &str) -> bool {
    let number = pin.trim_start_matches(|c: char| c.is_ascii_uppercase());
    pin.len() - number.len() <= 2
        && number.starts_with(|c| matches!(c, '1'..='9'))
        && number.chars().all(|c| c.is_ascii_digit())
}

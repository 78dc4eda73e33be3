//! The schema of a board file.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Chip, Device};

/// A board, as its TOML file states it.
///
/// One that did not come from [`Board::all`] or [`Board::find`] must pass [`Board::validate`]
/// before any other use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub device: Device,
    /// The package as nextpnr spells it.
    pub package: String,
    /// 6, 7 or 8 on ECP5; iCE40 has none.
    pub speed_grade: Option<u8>,
    /// The standard of every ECP5 pin that does not state its own.
    pub io_standard: Option<IoStandard>,

    pub oscillator_hz: u32,
    pub oscillator_pin: String,
    /// Whether the oscillator arrives on an iCE40 PLL's own pad. It may then drive nothing else.
    #[serde(default)]
    pub oscillator_on_pll_pad: bool,

    pub baud: u32,
    /// The pin on which the FPGA listens.
    pub uart_input_pin: String,
    /// The pin that the FPGA drives.
    pub uart_output_pin: String,
    /// The serial bridges that the board's revisions carry.
    #[serde(default)]
    pub usb: Vec<UsbBridge>,
    /// What to check when the board does not answer.
    pub link_hint: Option<String>,

    #[serde(default)]
    pub leds: Vec<Signal>,
    pub button: Option<Signal>,
    /// Pins that the design must drive high.
    #[serde(default)]
    pub held_high: Vec<String>,
    /// Pins that must be pulled up and never driven.
    #[serde(default)]
    pub pulled_up: Vec<String>,

    /// Absent if openFPGALoader cannot program the board.
    pub loader: Option<Loader>,
}

impl Board {
    /// What the FPGA offers at this board's speed grade.
    pub fn chip(&self) -> Chip {
        self.device.chip(self.speed_grade)
    }

    pub(crate) fn oscillator_mhz(&self) -> f64 {
        f64::from(self.oscillator_hz) / 1e6
    }
}

/// An LED or a button.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub pin: String,
    /// The level at which it is lit, or pressed.
    pub active: Polarity,
    pub io_standard: Option<IoStandard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Polarity {
    High,
    Low,
}

/// The signalling level of an ECP5 pin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum IoStandard {
    #[default]
    Lvcmos33,
    Lvcmos25,
    Lvcmos18,
    Lvcmos15,
    Lvcmos12,
}

impl fmt::Display for IoStandard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How the board's UART appears on USB.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UsbBridge {
    pub vid: u16,
    pub pid: u16,
    /// The UART's interface, counted from 0; absent if any serial port of the device will do.
    pub interface: Option<u8>,
    /// The revisions with this bridge, where they differ.
    pub revision: Option<String>,
}

/// How openFPGALoader programs the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loader {
    /// One for each revision, in the order in which to look for them.
    pub targets: Vec<LoaderTarget>,
    /// Whether the unmodified board can take a bitstream straight into SRAM.
    pub sram: bool,
    /// Whether the flash memory may be write-protected as shipped.
    #[serde(default)]
    pub unprotect_flash: bool,
}

/// A name from `openFPGALoader --list-boards` or `--list-cables`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoaderTarget {
    Board(String),
    Cable(String),
}

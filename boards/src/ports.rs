//! The top-level ports of a design, and the pin that each one claims.

use crate::{Board, IoStandard, Polarity};

pub(crate) struct Port<'a> {
    pub name: String,
    /// Where the board file states the pin.
    pub key: String,
    pub pin: &'a str,
    pub pull: Pull,
    pub io_standard: IoStandard,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pull {
    None,
    Up,
    Down,
}

impl Board {
    pub(crate) fn ports(&self) -> Vec<Port<'_>> {
        let mut ports = Vec::new();
        let mut add = |name: &str, key: &str, pin, pull, io_standard: Option<IoStandard>| {
            ports.push(Port {
                name: name.to_owned(),
                key: key.to_owned(),
                pin,
                pull,
                io_standard: io_standard.or(self.io_standard).unwrap_or_default(),
            });
        };
        add(
            "i_oscillator",
            "oscillator_pin",
            &self.oscillator_pin,
            Pull::None,
            None,
        );
        // An unplugged UART must read as idle.
        add(
            "i_uart",
            "uart_input_pin",
            &self.uart_input_pin,
            Pull::Up,
            None,
        );
        add(
            "o_uart",
            "uart_output_pin",
            &self.uart_output_pin,
            Pull::None,
            None,
        );
        for (index, led) in self.leds.iter().enumerate() {
            let (name, key) = (format!("o_led{index}"), format!("leds.{index}.pin"));
            add(&name, &key, &led.pin, Pull::None, led.io_standard);
        }
        if let Some(button) = &self.button {
            let released = match button.active {
                Polarity::High => Pull::Down,
                Polarity::Low => Pull::Up,
            };
            add(
                "i_button",
                "button.pin",
                &button.pin,
                released,
                button.io_standard,
            );
        }
        for (index, pin) in self.held_high.iter().enumerate() {
            let (name, key) = (format!("o_high{index}"), format!("held_high.{index}"));
            add(&name, &key, pin, Pull::None, None);
        }
        for (index, pin) in self.pulled_up.iter().enumerate() {
            let (name, key) = (format!("i_pulled{index}"), format!("pulled_up.{index}"));
            add(&name, &key, pin, Pull::Up, None);
        }
        ports
    }
}

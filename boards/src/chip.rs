//! The FPGAs that a board may carry.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::nearest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Ecp5,
    Ice40,
}

/// What a planner may spend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Chip {
    pub family: Family,
    /// Four-input LUTs, each with a flip-flop.
    pub luts: u32,
    /// Blocks of 18 Kbit on ECP5 and 4 Kbit on iCE40.
    pub block_rams: u32,
    /// 18×18 on ECP5 and 16×16 on iCE40.
    pub multipliers: u32,
    /// Rough speed of logic and routing, where ECP5 grade 6 is 1.
    pub fabric_speed: f64,
    /// The fastest clock that the limits which nextpnr does not check allow.
    pub ceiling_hz: f64,
}

/// A part number without its grade and package, such as `LFE5U-85F`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Device {
    name: &'static str,
    nextpnr_flag: &'static str,
    array: Array,
    series: Series,
}

/// LUTs, block RAMs and multipliers.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Array(u32, u32, u32);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Series {
    Ecp5,
    Ecp5With5G,
    Ice40UltraPlus,
    Ice40Hx,
    Ice40Lp,
}

const ECP5_25: Array = Array(24_288, 56, 28);
const ECP5_45: Array = Array(43_848, 108, 72);
const ECP5_85: Array = Array(83_640, 208, 156);
const ICE40_1K: Array = Array(1_280, 16, 0);
const ICE40_5K: Array = Array(5_280, 30, 8);
const ICE40_8K: Array = Array(7_680, 32, 0);

const DEVICES: [Device; 14] = [
    // nextpnr offers the 12F the whole array of the 25F.
    Device::new("LFE5U-12F", "--12k", ECP5_25, Series::Ecp5),
    Device::new("LFE5U-25F", "--25k", ECP5_25, Series::Ecp5),
    Device::new("LFE5U-45F", "--45k", ECP5_45, Series::Ecp5),
    Device::new("LFE5U-85F", "--85k", ECP5_85, Series::Ecp5),
    Device::new("LFE5UM-25F", "--um-25k", ECP5_25, Series::Ecp5),
    Device::new("LFE5UM-45F", "--um-45k", ECP5_45, Series::Ecp5),
    Device::new("LFE5UM-85F", "--um-85k", ECP5_85, Series::Ecp5),
    Device::new("LFE5UM5G-25F", "--um5g-25k", ECP5_25, Series::Ecp5With5G),
    Device::new("LFE5UM5G-45F", "--um5g-45k", ECP5_45, Series::Ecp5With5G),
    Device::new("LFE5UM5G-85F", "--um5g-85k", ECP5_85, Series::Ecp5With5G),
    Device::new("iCE40UP5K", "--up5k", ICE40_5K, Series::Ice40UltraPlus),
    Device::new("iCE40HX1K", "--hx1k", ICE40_1K, Series::Ice40Hx),
    Device::new("iCE40HX8K", "--hx8k", ICE40_8K, Series::Ice40Hx),
    Device::new("iCE40LP8K", "--lp8k", ICE40_8K, Series::Ice40Lp),
];

impl Device {
    const fn new(
        name: &'static str,
        nextpnr_flag: &'static str,
        array: Array,
        series: Series,
    ) -> Self {
        Self {
            name,
            nextpnr_flag,
            array,
            series,
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The option that selects this device in nextpnr.
    pub fn nextpnr_flag(&self) -> &'static str {
        self.nextpnr_flag
    }

    /// The clock that a design allows, given nextpnr's figure. That times a 5G part's block RAM
    /// with its output register about half a nanosecond faster than grade 8's, which looks mis-scaled.
    pub fn trusted_hz(&self, achieved_hz: f64) -> f64 {
        match self.series {
            Series::Ecp5With5G => 1.0 / (1.0 / achieved_hz + 0.5e-9),
            _ => achieved_hz,
        }
    }

    pub(crate) fn speed_grades(&self) -> &'static [u8] {
        match self.series {
            Series::Ecp5 => &[6, 7, 8],
            Series::Ecp5With5G => &[8],
            Series::Ice40UltraPlus | Series::Ice40Hx | Series::Ice40Lp => &[],
        }
    }

    pub(crate) fn chip(&self, speed_grade: Option<u8>) -> Chip {
        // ECP5 ceilings are the block RAM's minimum pulse width. The timing database's RAM figures
        // for 5G parts look mis-scaled, so those are budgeted as grade 8. The iCE40 ceiling is the
        // PLL's highest output.
        let (family, fabric_speed, ceiling_hz) = match (self.series, speed_grade) {
            (Series::Ecp5With5G, _) | (Series::Ecp5, Some(8)) => (Family::Ecp5, 1.25, 271e6),
            (Series::Ecp5, Some(7)) => (Family::Ecp5, 1.12, 254e6),
            (Series::Ecp5, _) => (Family::Ecp5, 1.0, 212e6),
            (Series::Ice40UltraPlus, _) => (Family::Ice40, 0.3, 275e6),
            (Series::Ice40Hx, _) => (Family::Ice40, 0.7, 275e6),
            (Series::Ice40Lp, _) => (Family::Ice40, 0.48, 275e6),
        };
        let Array(luts, block_rams, multipliers) = self.array;
        Chip {
            family,
            luts,
            block_rams,
            multipliers,
            fabric_speed,
            ceiling_hz,
        }
    }
}

impl Serialize for Device {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Device {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = DEVICES
            .iter()
            .find(|device| device.name.eq_ignore_ascii_case(&name));
        known.copied().ok_or_else(|| {
            let nearest = nearest(&name, &DEVICES.map(|device| device.name));
            de::Error::custom(format!(
                "the chip {name:?} is not supported; did you mean {nearest}?"
            ))
        })
    }
}

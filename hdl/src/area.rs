use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

/// What a circuit is expected to occupy after synthesis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// Four-input LUTs, those that serve as carry logic or as RAM included.
    pub luts: usize,
    pub flip_flops: usize,
    /// The flip-flops that no LUT of their own feeds. On an iCE40 each takes a whole logic cell.
    pub lone_flip_flops: usize,
    pub block_rams: usize,
    pub multipliers: usize,
}

impl Area {
    pub const fn logic(luts: usize, flip_flops: usize) -> Self {
        let lone_flip_flops = flip_flops.saturating_sub(luts);
        Self {
            luts,
            flip_flops,
            lone_flip_flops,
            block_rams: 0,
            multipliers: 0,
        }
    }
}

impl Add for Area {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            luts: self.luts + other.luts,
            flip_flops: self.flip_flops + other.flip_flops,
            lone_flip_flops: self.lone_flip_flops + other.lone_flip_flops,
            block_rams: self.block_rams + other.block_rams,
            multipliers: self.multipliers + other.multipliers,
        }
    }
}

impl Sub for Area {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self {
            luts: self.luts - part.luts,
            flip_flops: self.flip_flops - part.flip_flops,
            lone_flip_flops: self.lone_flip_flops - part.lone_flip_flops,
            block_rams: self.block_rams - part.block_rams,
            multipliers: self.multipliers - part.multipliers,
        }
    }
}

impl AddAssign for Area {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<usize> for Area {
    type Output = Self;

    fn mul(self, copies: usize) -> Self {
        Self {
            luts: self.luts * copies,
            flip_flops: self.flip_flops * copies,
            lone_flip_flops: self.lone_flip_flops * copies,
            block_rams: self.block_rams * copies,
            multipliers: self.multipliers * copies,
        }
    }
}

impl Sum for Area {
    fn sum<I: Iterator<Item = Self>>(areas: I) -> Self {
        areas.fold(Self::default(), Add::add)
    }
}

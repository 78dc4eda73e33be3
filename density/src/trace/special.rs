//! Mathematical functions: exact on known values, and otherwise lowered to the graph's operations.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::Real;
use crate::graph::{Binary, Unary};

/// Whole powers up to this one are multiplied out.
const MAX_PRODUCT_POWER: f64 = 64.0;

/// Stirling's series for lgamma: the factors of 1/x, 1/x³ and so on.
const STIRLING: [f64; 4] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0];

/// The polynomial in t = 1 / (1 + z/2) that gives log(erfc(z) / t) + z² to within 1.2e-7 for z ≥ 0
/// (Press et al., Numerical Recipes, section 6.2).
const ERFC: [f64; 10] = [
    -1.265_512_23,
    1.000_023_68,
    0.374_091_96,
    0.096_784_18,
    -0.186_288_06,
    0.278_868_07,
    -1.135_203_98,
    1.488_515_87,
    -0.822_152_23,
    0.170_872_77,
];

impl<'t> Real<'t> {
    /// log √(2π).
    pub const LOG_ROOT_TWO_PI: Self = Self::Literal(0.918_938_533_204_672_8);

    pub fn square(self) -> Self {
        self * self
    }

    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    pub fn recip(self) -> Self {
        if let Some(x) = self.under(Unary::Reciprocal) {
            x
        } else if let Some(x) = self.under(Unary::Exp) {
            (-x).exp()
        } else if let Some(x) = self.one_plus_exp() {
            (-x).inv_logit()
        } else {
            self.unary(Unary::Reciprocal)
        }
    }

    pub fn exp(self) -> Self {
        let undone = self.under(Unary::Log).filter(|x| x.is_never_negative());
        undone.unwrap_or_else(|| self.unary(Unary::Exp))
    }

    pub fn ln(self) -> Self {
        let has_cheap_log =
            |x: Self| x.known().is_some_and(|x| x > 0.0) || x.under(Unary::Exp).is_some();
        if let Some(x) = self.under(Unary::Exp) {
            x
        } else if let Some(x) = self.under(Unary::Sqrt) {
            0.5 * x.unary(Unary::Log)
        } else if let Some(x) = self.under(Unary::Reciprocal) {
            -x.unary(Unary::Log)
        } else if let Some(x) = self.one_plus_exp() {
            x.softplus()
        } else if let Some((a, b)) = self.parts(Binary::Multiply)
            && has_cheap_log(a)
            && has_cheap_log(b)
        {
            a.ln() + b.ln()
        } else {
            self.unary(Unary::Log)
        }
    }

    /// The `x` for which this is 1 + eˣ.
    fn one_plus_exp(self) -> Option<Self> {
        match self.parts(Binary::Add)? {
            (one, power) | (power, one) if one.is(1.0) => power.under(Unary::Exp),
            _ => None,
        }
    }

    /// The `x` for which this is `inv_logit(x)`.
    pub fn log_odds(self) -> Option<Self> {
        let negated = self.under(Unary::Exp)?.under(Unary::Negate)?;
        Some(-negated.under(Unary::Softplus)?)
    }

    /// log(1 + eˣ).
    pub fn softplus(self) -> Self {
        self.unary(Unary::Softplus)
    }

    pub fn ln_1p(self) -> Self {
        self.fold(f64::ln_1p).unwrap_or_else(|| (1.0 + self).ln())
    }

    /// log(1 − x).
    pub fn ln_1m(self) -> Self {
        self.fold(|x| (-x).ln_1p())
            .unwrap_or_else(|| (1.0 - self).ln())
    }

    /// log(1 − eˣ).
    pub fn ln_1m_exp(self) -> Self {
        self.fold(|x| (-x.exp_m1()).ln())
            .unwrap_or_else(|| self.exp().ln_1m())
    }

    pub fn ln_inv_logit(self) -> Self {
        -(-self).softplus()
    }

    /// Written as an exponential so that its logarithm costs nothing and loses nothing.
    pub fn inv_logit(self) -> Self {
        self.ln_inv_logit().exp()
    }

    pub fn tanh(self) -> Self {
        self.fold(f64::tanh)
            .unwrap_or_else(|| 2.0 * (self + self).inv_logit() - 1.0)
    }

    pub fn abs(self) -> Self {
        self.max(-self)
    }

    pub fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    /// x log y, where 0 log 0 is 0.
    pub fn times_ln(self, y: Self) -> Self {
        let log = y.ln();
        let may_be_infinite = log.under(Unary::Log).is_some() || log.known().is_some();
        if may_be_infinite && self.known() == Some(0.0) {
            Self::ZERO
        } else {
            self * log
        }
    }

    pub fn pow(self, exponent: Self) -> Self {
        if let Some(folded) = self.fold_with(exponent, f64::powf) {
            return folded;
        }
        let is_literal = matches!(exponent, Self::Literal(_));
        let may_be_negative = !self.is_never_negative();
        match exponent.known() {
            Some(0.5) if is_literal => self.sqrt(),
            Some(power)
                if power.fract() == 0.0 && (is_literal || may_be_negative || power == 0.0) =>
            {
                self.whole_power(power)
            }
            _ if self.known() == Some(0.0) => exponent.select(self, f64::INFINITY.into()),
            _ => (exponent * self.ln()).exp(),
        }
    }

    fn whole_power(self, power: f64) -> Self {
        match power {
            0.0 => Self::ONE,
            ..0.0 => self.whole_power(-power).recip(),
            _ if power % 2.0 == 1.0 => self * self.whole_power(power - 1.0),
            ..=MAX_PRODUCT_POWER => self.whole_power(power / 2.0).square(),
            _ => (power * self.abs().ln()).exp(),
        }
    }

    /// log Γ(x). Where it varies, it is right to 4e-9 for x > 0, and elsewhere it ends the support.
    pub fn lgamma(self) -> Self {
        self.fold(libm::lgamma).unwrap_or_else(|| {
            // Γ(x) = Γ(x + 4) / (x (x + 1) (x + 2) (x + 3)), and the series is close from 4 on.
            let (shifted, pair) = (self + 4.0, self * (self + 3.0));
            let series = shifted.recip() * shifted.recip().square().polynomial(&STIRLING);
            (self + 3.5) * shifted.ln() - shifted + series + Self::LOG_ROOT_TWO_PI
                - (pair * (pair + 2.0)).ln()
                + self.barrier()
        })
    }

    /// The logarithm of the standard normal distribution function. Where it varies, or is far in
    /// the lower tail, it is right to 2e-7.
    pub fn ln_phi(self) -> Self {
        let exact = self.fold(|x| (0.5 * libm::erfc(-x * FRAC_1_SQRT_2)).ln());
        exact
            .filter(|value| value.known().is_some_and(f64::is_finite))
            .unwrap_or_else(|| {
                let z = self.abs() * FRAC_1_SQRT_2;
                let denominator = 1.0 + 0.5 * z;
                let tail = denominator.recip().polynomial(&ERFC) - z * z - denominator.ln() - LN_2;
                self.select(tail.ln_1m_exp(), tail)
            })
    }

    fn polynomial(self, coefficients: &[f64]) -> Self {
        coefficients
            .iter()
            .rev()
            .fold(Self::ZERO, |sum, &next| sum * self + next)
    }
}

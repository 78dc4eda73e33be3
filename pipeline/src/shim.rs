#[derive(Clone, Debug)]
pub struct Proposal {
    pub components: Vec<Component>,
    pub dof: Option<usize>,
}
#[derive(Clone, Debug)]
pub struct Component {
    pub weight: f64,
    pub centre: Vec<f64>,
    pub factor: Vec<Vec<f64>>,
}
impl Proposal {
    pub fn ln_density(&self, x: &[f64]) -> f64 {
        let mut t = 0.0;
        for c in &self.components {
            let mut z: Vec<f64> = vec![];
            let mut h = c.weight;
            for (i, r) in c.factor.iter().enumerate() {
                let s: f64 = r.iter().zip(&z).map(|(a, b)| a * b).sum();
                z.push((x[i] - c.centre[i] - s) / r[i]);
                h /= r[i];
            }
            let q: f64 = z.iter().map(|z| z * z).sum();
            t += h * match self.dof {
                None => (-q / 2.0).exp(),
                Some(n) => (1.0 + q / n as f64).powf(-0.5 * (n + x.len()) as f64),
            };
        }
        t.ln()
    }
}

//! The flat layout, a clock at a time.

use bayesfab_design::gibbs::Flat;

pub struct Rings {
    pub is_scattering: bool,
    /// For each variable: zero, or twice its state plus one.
    pub clamps: Vec<u8>,
    /// In the order of the seed chain.
    pub generators: Vec<u128>,
    /// For each variable.
    pub counters: Vec<u32>,
    /// By copy, chain and variable.
    pub states: Vec<u8>,
    flat: Flat,
    /// The cells of each generator of a ring.
    shares: Vec<Vec<usize>>,
    /// The clocks that have been run, which place the chains in the ring.
    clock: usize,
}

impl Rings {
    pub fn new(flat: &Flat) -> Self {
        let (variables, shares) = (flat.cells.len(), flat.generators());
        Self {
            is_scattering: false,
            clamps: vec![0; variables],
            generators: vec![0; flat.copies * shares.len()],
            counters: vec![0; variables],
            flat: flat.clone(),
            shares,
            states: vec![0; flat.copies * flat.slots() * variables],
            clock: 0,
        }
    }

    pub fn run(&mut self, cycles: usize) {
        let (cells, slots) = (&self.flat.cells, self.flat.slots());
        self.counters.fill(0);
        let rings = self.states.chunks_mut(slots * cells.len());
        for (states, generators) in rings.zip(self.generators.chunks_mut(self.shares.len())) {
            for cycle in 0..cycles {
                // Where the chain begins whose cells of each colour are set at this clock's end.
                let chains: [usize; Flat::TURNS] = std::array::from_fn(|colour| {
                    let lag = Flat::CELL_LATENCY * colour % slots;
                    (self.clock + cycle + slots - lag) % slots * cells.len()
                });
                for (generator, share) in generators.iter_mut().zip(&self.shares) {
                    let chain = &mut states[chains[cells[share[0]].colour]..][..cells.len()];
                    let mut bits = *generator;
                    for &variable in share {
                        let cell = &cells[variable];
                        let random = bits as u16 & ((1 << Flat::RANDOM_BITS) - 1);
                        bits >>= Flat::RANDOM_BITS;
                        let around = cell.neighbours.iter().rev();
                        let row = around.fold(0, |row, &other| 2 * row + usize::from(chain[other]));
                        chain[variable] = match self.clamps[variable] {
                            0 if self.is_scattering => (random & 1) as u8,
                            0 => u8::from(random < cell.thresholds[row]),
                            clamp => clamp >> 1,
                        };
                    }
                    *generator = Flat::GENERATOR.step(*generator);
                }
                for variable in (cycle % Flat::TURNS..cells.len()).step_by(Flat::TURNS) {
                    self.counters[variable] +=
                        u32::from(states[chains[cells[variable].colour] + variable]);
                }
            }
        }
        self.clock += cycles;
    }
}

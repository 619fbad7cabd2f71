use tracy_instrument::{profile, zone};

const MODULUS: u64 = 1_000_000_007;

/// Coefficients modulo a prime, lowest power first.
pub struct Polynomial(Vec<u64>);

impl Polynomial {
    pub fn constant(value: u64) -> Self {
        Self(vec![value % MODULUS])
    }

    pub fn x() -> Self {
        Self(vec![0, 1])
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(a, b)| *a = (*a + b) % MODULUS);
        self
    }

    #[profile]
    pub fn times(&self, other: &Self) -> Self {
        let mut product = vec![0; self.0.len() + other.0.len() - 1];
        for (power, a) in self.0.iter().enumerate() {
            for (sum, b) in product[power..].iter_mut().zip(&other.0) {
                *sum = (*sum + a * b) % MODULUS;
            }
        }
        Self(product)
    }

    /// Horner's rule, a statement for each power.
    pub fn to_code(&self) -> String {
        zone!("generate");
        let step = |coefficient| format!("y = (y * x + {coefficient}) % {MODULUS};\n");
        self.0.iter().rev().map(step).collect()
    }
}

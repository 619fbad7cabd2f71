use std::collections::BTreeMap;
use std::rc::Rc;

use tracy_instrument::cost::{self, Cost, CostCell};
use tracy_instrument::zone;

use crate::polynomial::Polynomial;

/// Expands each definition once, however many others use it.
pub struct Compiler {
    definitions: BTreeMap<&'static str, &'static str>,
    cache: BTreeMap<&'static str, Rc<Entry>>,
}

struct Entry {
    polynomial: Polynomial,
    cost: CostCell,
}

impl Compiler {
    /// Each line is `NAME = FORMULA`: a sum of products of numbers, `x` and other names.
    pub fn new(source: &'static str) -> Self {
        let definitions = source.lines().filter_map(|line| line.trim().split_once(" = ")).collect();
        Self { definitions, cache: BTreeMap::new() }
    }

    pub fn compile(&mut self, name: &'static str) -> String {
        zone!("compile");
        let entry = self.expand(name);
        // The entry is shared by now, and its cell still takes the later stage's time.
        entry.cost.finish(|| entry.polynomial.to_code())
    }

    pub fn costs(&self) -> impl Iterator<Item = (&'static str, Cost)> {
        self.cache.iter().map(|(&name, entry)| (name, entry.cost.get()))
    }

    fn expand(&mut self, name: &'static str) -> Rc<Entry> {
        if let Some(entry) = self.cache.get(name) {
            cost::hit(entry.cost.get());
            return entry.clone();
        }
        zone!("expand");
        let (polynomial, cost) = cost::measure(|| self.sum(self.definitions[name]));
        let entry = Rc::new(Entry { polynomial, cost: cost.into() });
        self.cache.insert(name, entry.clone());
        entry
    }

    fn sum(&mut self, formula: &'static str) -> Polynomial {
        formula
            .split(" + ")
            .fold(Polynomial::constant(0), |sum, term| sum.plus(&self.product(term)))
    }

    fn product(&mut self, term: &'static str) -> Polynomial {
        term.split(" * ").fold(Polynomial::constant(1), |product, factor| match factor.parse() {
            Ok(number) => product.times(&Polynomial::constant(number)),
            Err(_) if factor == "x" => product.times(&Polynomial::x()),
            Err(_) => product.times(&self.expand(factor).polynomial),
        })
    }
}

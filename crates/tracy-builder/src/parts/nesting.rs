use std::io;

/// Puts the ends back between zones that are listed by their starts.
pub struct Nesting<End>(Vec<Parent<End>>);

struct Parent<End> {
    children_left: u32,
    end: End,
}

impl<End> Nesting<End> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Call this after writing a zone's start. It writes every end that comes before the next start.
    #[inline(always)]
    pub fn after_start(
        &mut self,
        children: u32,
        end: End,
        mut write: impl FnMut(End) -> io::Result<()>,
    ) -> io::Result<()> {
        if children > 0 {
            self.0.push(Parent { children_left: children, end });
            return Ok(());
        }
        write(end)?;
        let count_child = |parent: &mut Parent<End>| {
            parent.children_left -= 1;
            parent.children_left == 0
        };
        while let Some(parent) = self.0.pop_if(count_child) {
            write(parent.end)?;
        }
        Ok(())
    }
}

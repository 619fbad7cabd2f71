//! How far a zone reaches, for every line on which one might be declared.

use std::ops::Range;

use super::language::Language;
use super::lexer::Lexer;
use super::token::Token;

/// How many pieces are searched for a function's body. A parameter list counts as one.
const MAX_SIGNATURE_PIECES: usize = 200;

/// A word, a punctuation mark or a literal. Lines count from 0.
struct Piece<'a> {
    text: &'a str,
    line: u32,
    last_line: u32,
    column: u32,
    /// For an opening bracket, the piece that closes it.
    closer: Option<u32>,
    /// The piece that opens the innermost block around it.
    block: Option<u32>,
}

/// For each line, the last line that a zone declared on it covers.
pub fn ends(text: &str, starts: &[u32], language: Language) -> Vec<u32> {
    let mut ends: Vec<u32> = (0..starts.len() as u32 - 1).collect();
    let mut pieces = pieces(text, starts, language);
    pair_brackets(&mut pieces, language);
    if language == Language::Python {
        follow_indentation(&pieces, &mut ends);
        return ends;
    }
    let code = Code { pieces: &pieces, language };
    let mut first = 0;
    for line in pieces.chunk_by(|a, b| a.line == b.line) {
        if let Some(end) = code.end_of_zone(first..first + line.len()) {
            ends[line[0].line as usize] = end;
        }
        first += line.len();
    }
    ends
}

/// Leaves out space, comments and the preprocessor's lines.
fn pieces<'a>(text: &'a str, starts: &[u32], language: Language) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut line = 0;
    let mut directive_line = None;
    for (token, span) in Lexer::new(text, language) {
        let start = span.start as u32;
        let first_line = line;
        let lines_crossed = starts[line + 1..].iter().take_while(|&&at| at as usize <= span.end);
        line += lines_crossed.count();
        let text = &text[span];
        if language.has_preprocessor() && text.starts_with('#') {
            directive_line = Some(line);
        }
        if directive_line == Some(first_line) && text == "\\" {
            directive_line = Some(line + 1);
        } else if directive_line != Some(first_line)
            && token != Token::Comment
            && !text.trim_ascii_start().is_empty()
        {
            pieces.push(Piece {
                text,
                line: first_line as u32,
                last_line: line.min(starts.len() - 2) as u32,
                column: start - starts[first_line],
                closer: None,
                block: None,
            });
        }
    }
    pieces
}

/// Blocks have a stack of their own, so that a stray parenthesis cannot unbalance them.
fn pair_brackets(pieces: &mut [Piece], language: Language) {
    let mut blocks = Vec::new();
    let mut groups = Vec::new();
    for at in 0..pieces.len() {
        pieces[at].block = blocks.last().copied();
        let is_lua = language == Language::Lua;
        let mut opener = None;
        match pieces[at].text {
            "{" if !is_lua => blocks.push(at as u32),
            "function" | "do" | "if" | "repeat" if is_lua => blocks.push(at as u32),
            "}" if !is_lua => opener = blocks.pop(),
            "end" | "until" if is_lua => opener = blocks.pop(),
            "(" | "[" => groups.push(at as u32),
            ")" | "]" => opener = groups.pop(),
            _ => {}
        }
        if let Some(opener) = opener {
            pieces[opener as usize].closer = Some(at as u32);
        }
    }
}

struct Code<'a> {
    pieces: &'a [Piece<'a>],
    language: Language,
}

impl Code<'_> {
    /// The last line of a zone that is declared among these pieces of one line.
    fn end_of_zone(&self, line: Range<usize>) -> Option<u32> {
        let find = |is: &dyn Fn(usize) -> bool| line.clone().find(|&at| is(at));
        if let Some(zone) = find(&|at| self.declares_zone(at)) {
            return self.end_of_in_scope(zone).or_else(|| self.end_of_block_around(zone));
        }
        let function = match self.language {
            Language::Lua => find(&|at| self.text(at) == "function").and_then(|at| self.end_of(at)),
            Language::Rust | Language::Wgsl => {
                let is_attribute = |at| self.text(at) == "#" && self.text(at + 1) == "[";
                let is_signature = |at| self.text(at) == "fn" && self.text(at + 1) != "(";
                find(&|at| is_attribute(at) || is_signature(at)).and_then(|at| self.end_of_body(at))
            }
            _ => self.end_of_body(line.start),
        };
        function.or_else(|| {
            let guard = find(&|at| self.text(at) == "let" && self.text(at + 1).starts_with('_'));
            let first = || find(&|at| !matches!(self.text(at), "{" | "}" | "end"));
            self.end_of_block_around(guard.or_else(first)?)
        })
    }

    /// Projects wrap Tracy's macros in their own, so this looks for typical words in the name.
    fn declares_zone(&self, at: usize) -> bool {
        let text = self.text(at);
        let before = self.text(at.wrapping_sub(1));
        let is_in_place = match self.language {
            Language::Rust => text.ends_with('!'),
            Language::Lua => before == "." && self.text(at + 1) == "(",
            _ => text.starts_with(char::is_uppercase) && matches!(before, "{" | "}" | ";"),
        };
        is_in_place && {
            let name = text.to_ascii_lowercase();
            ["zone", "span", "scope", "profile"].iter().any(|word| name.contains(word))
                && (!self.language.has_preprocessor() || self.end_of_body(at).is_none())
        }
    }

    /// `span!(..).in_scope(..)` ends with that call.
    fn end_of_in_scope(&self, zone: usize) -> Option<u32> {
        let after = self.pieces.get(zone + 1)?.closer? as usize + 1;
        (self.text(after + 1) == "in_scope").then(|| self.end_of(after + 2))?
    }

    /// The last line of the function or block whose head starts here, if one does.
    fn end_of_body(&self, mut at: usize) -> Option<u32> {
        for _ in 0..MAX_SIGNATURE_PIECES {
            match self.text(at) {
                // `Timer timer{..};` is a statement.
                "{" if self.text(self.pieces[at].closer? as usize + 1) == ";" => return None,
                "{" => return self.end_of(at),
                "(" | "[" => at = self.pieces[at].closer? as usize,
                "" | ";" | "}" | ")" | "let" | "if" | "while" | "switch" | "do" => return None,
                "=" | "for" if self.language.has_preprocessor() => return None,
                _ => {}
            }
            at += 1;
        }
        None
    }

    fn end_of_block_around(&self, at: usize) -> Option<u32> {
        self.end_of(self.pieces[at].block? as usize)
    }

    fn end_of(&self, opener: usize) -> Option<u32> {
        Some(self.pieces[self.pieces.get(opener)?.closer? as usize].line)
    }

    fn text(&self, at: usize) -> &str {
        self.pieces.get(at).map_or("", |piece| piece.text)
    }
}

/// Python: a decorator, `def` or `with` covers its suite, and any other statement the rest of its own.
fn follow_indentation(pieces: &[Piece], ends: &mut [u32]) {
    // Each open line, with the least indentation that still belongs to it.
    let mut open: Vec<(u32, u32)> = Vec::new();
    let mut decorators = Vec::new();
    let mut at = 0;
    let mut last_line = None;
    while let Some(piece) = pieces.get(at) {
        if last_line != Some(piece.line) {
            while let Some((line, _)) = open.pop_if(|(_, least)| piece.column < *least) {
                ends[line as usize] = last_line.unwrap_or(line);
            }
            if piece.text.starts_with('@') {
                decorators.push(piece.line);
            } else {
                let has_suite = matches!(piece.text, "def" | "async" | "class" | "with");
                let least = piece.column + u32::from(has_suite);
                open.extend(decorators.drain(..).chain([piece.line]).map(|line| (line, least)));
            }
        }
        at = piece.closer.map_or(at, |closer| closer as usize);
        last_line = Some(pieces[at].last_line);
        at += 1;
    }
    open.into_iter().for_each(|(line, _)| ends[line as usize] = last_line.unwrap_or(line));
}

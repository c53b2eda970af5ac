//! `#pragma` and `_Pragma`. Unknown pragmas are ignored.

use super::{Preprocessor, Result};
use crate::text::Problem;
use crate::text::token::{Lexer, Pos, Token, TokenKind, UNROLL};

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn pragma_operator(&mut self, operator: Token<'a>) -> Result<()> {
        let operand = [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        let [Some(Token { text: "(", .. }), Some(string), Some(Token { text: ")", .. })] = operand else {
            return Err(Problem::error(operator.pos.offset, "`_Pragma` takes a string in parentheses"));
        };
        let text = string.text.trim_matches('"').replace("\\\"", "\"").replace("\\\\", "\\");
        let lexer = Lexer::new(self.arena, self.arena.alloc_str(&text), 0);
        let tokens: Vec<_> = lexer.map(|token| Token { pos: operator.pos, ..token }).collect();
        self.pragma(&tokens, operator.pos)
    }

    pub(super) fn pragma(&mut self, tokens: &[Token<'a>], pos: Pos) -> Result<()> {
        let Some((name, rest)) = tokens.split_first() else { return Ok(()) };
        let quoted = rest.get(1).map_or("", |token| token.text.trim_matches('"'));
        match name.text {
            "once" => self.read_once.extend(self.files.last().map(|file| self.sources.files[file.index].text)),
            "unroll" | "nounroll" => {
                let punctuation = |text| Token::new(TokenKind::Punctuation, text, pos);
                let mut made = vec![Token::new(TokenKind::Name, UNROLL, pos), punctuation("(")];
                made.extend((name.text == "nounroll").then_some(Token::new(TokenKind::Number, "1", pos)));
                made.extend_from_slice(rest);
                made.push(punctuation(")"));
                self.expansion.insert(made);
            }
            "pack" => {
                let words = self.expand_all(rest)?;
                let has = |word| words.iter().any(|token| token.text == word);
                let size = words.iter().find_map(|token| token.text.parse::<u32>().ok());
                if size.is_some_and(|size| !size.is_power_of_two() || size > 16) {
                    return Err(Problem::error(pos.offset, "`#pragma pack` takes 1, 2, 4, 8 or 16"));
                }
                self.packing = if has("push") {
                    self.pushed_packings.push(self.packing);
                    size.unwrap_or(self.packing)
                } else if has("pop") {
                    self.pushed_packings.pop().unwrap_or(0)
                } else {
                    size.unwrap_or(0)
                };
            }
            "push_macro" => {
                let definition = self.find_macro(quoted);
                self.pushed_macros.push((quoted, definition));
            }
            "pop_macro" => {
                if let Some(at) = self.pushed_macros.iter().rposition(|&(name, _)| name == quoted) {
                    self.macros.insert(quoted, self.pushed_macros.remove(at).1);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

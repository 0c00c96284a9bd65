//! Cuts a context down to what can reach a model's window, without tokenising all of a huge one.

use generica_engine::{EngineError, Tokenizer};

/// How much of a context is tokenised at first. It holds any that `mine` or `--documents` gives.
const READ_BYTES: usize = 400_000;
/// Tokens kept beyond the window, since those beside a cut, or beside the sentence, may change.
const MARGIN: usize = 64;

/// The end of a context, which gives the same tokens in the window as the whole would.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context<'a> {
    pub ending: &'a str,
    /// How many more tokens the part that was read has.
    pub tokens_before: usize,
    /// Whether there is more before that part.
    pub has_unread: bool,
}

impl<'a> Context<'a> {
    pub fn within(
        window: usize,
        text: &'a str,
        tokenizer: &dyn Tokenizer,
    ) -> Result<Self, EngineError> {
        let enough = window.saturating_add(2 * MARGIN);
        let mut context = Self {
            ending: text,
            tokens_before: 0,
            has_unread: false,
        };
        if text.len() <= enough {
            return Ok(context);
        }
        let mut bytes = READ_BYTES;
        let read = loop {
            context.ending = last_words(text, bytes);
            context.has_unread = context.ending.len() < text.len();
            let read = tokenizer.encode(context.ending)?;
            if read.tokens.len() > enough {
                break read;
            } else if !context.has_unread {
                return Ok(context);
            }
            bytes *= 2;
        };
        // Each variant tokenises its context again, so it gets no more than it needs.
        let ending = &context.ending[read.byte_spans[read.tokens.len() - enough].start..];
        let tokens = tokenizer.encode(ending)?.tokens;
        if tokens.ends_with(&read.tokens[read.tokens.len() - window - MARGIN..]) {
            context.ending = ending;
            context.tokens_before = read.tokens.len().saturating_sub(tokens.len());
        }
        Ok(context)
    }
}

/// From one to two times `bytes` of the end of `text`, or all of it. It starts at the space after
/// a word if it can, since no tokenizer looks back across that.
fn last_words(text: &str, bytes: usize) -> &str {
    let back = |bytes| text.floor_char_boundary(text.len().saturating_sub(bytes));
    let (earliest, latest) = (back(2 * bytes), back(bytes));
    let in_word = text[earliest..latest].rfind(' ').unwrap_or(0);
    &text[earliest + text[earliest..][..in_word].trim_end().len()..]
}

#[cfg(test)]
mod tests {
    use generica_engine::Encoding;
    use generica_engine::testing::FakeModel;

    use super::*;
    use crate::models::Models;

    /// Words, with runs whose tokens depend on where they start.
    fn text(random: &mut fastrand::Rng, bytes: usize) -> String {
        let pieces = [
            "owls", " the", " ", "a", "7", "\n", ".", "'s", "é", "🦉", "猫", "=", "\t",
        ];
        let mut text = String::new();
        while text.len() < bytes {
            let longest_run = if random.u8(..50) == 0 { 300 } else { 3 };
            text += &random
                .choice(pieces)
                .unwrap()
                .repeat(random.usize(1..longest_run));
        }
        text
    }

    #[test]
    fn the_window_gets_the_tokens_that_the_whole_text_would_give() {
        let models = Models::new(None).unwrap();
        let mut random = fastrand::Rng::with_seed(2);
        for spec in ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"] {
            let model = models.language_model(spec, &mut drop).unwrap();
            let encode = |text| -> Encoding {
                model
                    .tokenizer()
                    .encode(&format!("{text} Owls fly"))
                    .unwrap()
            };
            for case in 0..150 {
                let bytes = if case == 0 {
                    READ_BYTES + 9000
                } else {
                    random.usize(1..6000)
                };
                let (text, window) = (text(&mut random, bytes), random.usize(1..500));
                let context = Context::within(window, &text, model.tokenizer()).unwrap();
                let whole = encode(text.clone()).tokens;
                let cut = encode(context.ending.to_owned()).tokens;
                assert!(
                    cut.ends_with(&whole[whole.len().saturating_sub(window)..]),
                    "{text:?}"
                );
                assert_eq!(context.has_unread, case == 0);
                if !context.has_unread {
                    assert_eq!(context.tokens_before + cut.len(), whole.len(), "{text:?}");
                }
            }
        }
    }

    #[test]
    fn the_start_of_a_huge_context_is_never_tokenised() {
        // The tokenizer fails on the first character.
        let model = FakeModel::new(&["owls", " "], |_, _| 1.0);
        for word in ["owls ", "owls"] {
            let text = format!("é{}", word.repeat(READ_BYTES));
            let context = Context::within(100, &text, &model).unwrap();
            assert!(context.has_unread && (400..1000).contains(&context.ending.len()));
        }
    }
}

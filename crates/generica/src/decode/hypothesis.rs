//! A text under way, and the rules by which every strategy may add a token to it.

use generica_engine::{EngineError, LanguageModel, Token};

use super::ending::Verdict;
use super::guide::Guide;
use super::lockstep::Size;
use super::matcher::{Clauses, Matcher, Reading, is_word};
use super::speller::{Piece, Speller};
use super::{Completion, Constraints, DecodeError, DecodeOptions, Strategy};

/// Bytes of the prompt that are enough to tell what a full stop straight after it means.
const LEAD_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    /// The generated tokens.
    pub tokens: Vec<Token>,
    pub log_probability: f64,
    /// The prompt's last bytes, and then the generated text.
    text: String,
    /// The last tokens, which are not in the text because they stop inside a character.
    partial_tokens: usize,
    reading: Reading,
}

/// What becomes of a hypothesis with one more token.
pub(super) enum Extension {
    Live(Hypothesis),
    Finished(Hypothesis),
    /// It has a banned phrase for good.
    Banned,
    /// It breaks another rule.
    Masked,
}

/// How generated text must begin.
#[derive(PartialEq)]
enum Opening {
    Anyhow,
    NewWord,
    /// With the space that was taken off the prompt, because tokens carry a space at their start.
    Space,
}

/// One prompt, with everything that stays the same while it is continued.
pub(super) struct Problem<'a> {
    pub options: &'a DecodeOptions,
    /// The prompt's tokens, after the one that starts a text.
    pub prompt: Vec<Token>,
    pub guide: Guide,
    /// The tokens that usually end a text.
    pub end_tokens: Vec<Token>,
    /// The limit of the options, or what the window leaves.
    pub max_tokens: usize,
    pub window: usize,
    pub vocabulary: usize,
    /// The hypothesis with no tokens.
    pub root: Hypothesis,
    constraints: &'a Constraints,
    speller: &'a Speller<'a>,
    matcher: Matcher,
    opening: Opening,
    end_of_text: Token,
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &dyn LanguageModel,
        speller: &'a Speller<'a>,
        prompt: &str,
        constraints: &'a Constraints,
        options: &'a DecodeOptions,
    ) -> Result<Self, DecodeError> {
        let tokenizer = model.tokenizer();
        let window = model.info().window;
        let matcher = Matcher::new(constraints)?;
        let trimmed = prompt.trim_end_matches(' ');
        let mut tokens = vec![tokenizer.bos()];
        tokens.extend(tokenizer.encode(trimmed)?.tokens);
        let wanted = options.min_tokens.saturating_add(1).min(options.max_tokens);
        let room = window.saturating_sub(tokens.len());
        if room < wanted {
            return Err(DecodeError::PromptTooLong {
                tokens: tokens.len(),
                wanted,
                window,
            });
        }
        let guide = match options.strategy {
            Strategy::Neurologic => Guide::new(speller, &matcher, trimmed, &constraints.require),
            Strategy::Beam | Strategy::Sample => Guide::default(),
        };
        let mut end_tokens = vec![tokenizer.eos()];
        let mark = options.ending.mark();
        if let Some(&[token]) = mark.and_then(|mark| speller.after_word(mark)).as_deref() {
            end_tokens.push(token);
        }
        let opening = if trimmed.len() < prompt.len() && !trimmed.is_empty() {
            Opening::Space
        } else if trimmed.ends_with(is_word) && !options.mid_word {
            Opening::NewWord
        } else {
            Opening::Anyhow
        };
        let lead_start = trimmed.floor_char_boundary(trimmed.len().saturating_sub(LEAD_BYTES));
        Ok(Self {
            options,
            prompt: tokens,
            guide,
            end_tokens,
            max_tokens: options.max_tokens.min(room),
            window,
            vocabulary: model.info().vocabulary,
            root: Hypothesis {
                tokens: Vec::new(),
                log_probability: 0.0,
                text: trimmed[lead_start..].into(),
                partial_tokens: 0,
                reading: Reading::after(trimmed),
            },
            constraints,
            speller,
            matcher,
            opening,
            end_of_text: tokenizer.eos(),
        })
    }

    pub fn size(&self, hypotheses: usize) -> Size {
        Size {
            hypotheses,
            prompt_tokens: self.prompt.len(),
            new_tokens: self.max_tokens,
        }
    }

    /// Everything that the model sees of `hypothesis`.
    pub fn prefix(&self, hypothesis: &Hypothesis) -> Vec<Token> {
        [self.prompt.as_slice(), &hypothesis.tokens].concat()
    }

    /// Adds `token`, which cannot end the text if it is `shielded` as part of a required phrase.
    pub fn extend(
        &self,
        parent: &Hypothesis,
        (token, log_probability): (Token, f32),
        shielded: bool,
    ) -> Result<Extension, EngineError> {
        if !log_probability.is_finite() {
            return Ok(Extension::Masked);
        }
        let mut child = Hypothesis {
            tokens: [parent.tokens.as_slice(), &[token]].concat(),
            log_probability: parent.log_probability + f64::from(log_probability),
            text: parent.text.clone(),
            partial_tokens: 0,
            reading: Reading::default(),
        };
        let generated = self.root.text.len();
        let new = parent.text.len();
        let verdict = if token != self.end_of_text {
            let unread = &child.tokens[parent.tokens.len() - parent.partial_tokens..];
            match self.speller.piece(unread)? {
                Piece::Text(piece) if new > generated || self.may_open(&piece) => {
                    child.text.push_str(&piece);
                }
                Piece::Partial => child.partial_tokens = unread.len(),
                Piece::Text(_) | Piece::Invalid => return Ok(Extension::Masked),
            }
            if shielded || child.partial_tokens > 0 {
                Verdict::Continues
            } else {
                self.options.ending.judge(&child.text, generated, new)
            }
        } else if parent.partial_tokens == 0 {
            Verdict::Ends(new)
        } else {
            Verdict::Forbidden
        };
        let finished = match verdict {
            Verdict::Continues => false,
            Verdict::Ends(length) if parent.tokens.len() >= self.options.min_tokens => {
                child.text.truncate(length);
                true
            }
            Verdict::Ends(_) | Verdict::Forbidden => return Ok(Extension::Masked),
        };
        let added = child.text.get(new..).unwrap_or_default();
        let Some(reading) = self.matcher.read(&parent.reading, added) else {
            return Ok(Extension::Banned);
        };
        child.reading = reading;
        Ok(match finished {
            true if self.ends_in_ban(&child) => Extension::Banned,
            true => Extension::Finished(child),
            false => Extension::Live(child),
        })
    }

    fn may_open(&self, piece: &str) -> bool {
        match self.opening {
            Opening::Anyhow => true,
            Opening::NewWord => {
                !piece.starts_with(|first| is_word(first) || matches!(first, '\'' | '’' | '-'))
            }
            Opening::Space => piece.starts_with(' '),
        }
    }

    /// The clauses that the search steers towards and `hypothesis` does not yet meet.
    pub fn open(&self, hypothesis: &Hypothesis) -> Clauses {
        self.guide.attainable & !self.matcher.met(&hypothesis.reading)
    }

    /// Whether `hypothesis` is banned unless its last word grows.
    pub fn ends_in_ban(&self, hypothesis: &Hypothesis) -> bool {
        self.matcher.ends_in_ban(&hypothesis.reading)
    }

    /// Whether only a few next tokens can save `hypothesis`: it ends in a ban or inside a character.
    pub fn is_precarious(&self, hypothesis: &Hypothesis) -> bool {
        hypothesis.partial_tokens > 0 || self.ends_in_ban(hypothesis)
    }

    /// The score of a text of `tokens` generated tokens.
    pub fn score(&self, log_probability: f64, tokens: usize) -> f64 {
        log_probability / ((self.prompt.len() + tokens) as f64).powf(self.options.length_penalty)
    }

    /// What the caller gets if `hypothesis` stops here.
    pub fn completion(&self, hypothesis: &Hypothesis, finished: bool) -> Completion {
        let mut text = hypothesis.text[self.root.text.len()..].trim_end();
        if self.opening == Opening::Space {
            text = text.trim_start_matches(' ');
        }
        let met = self.matcher.met(&hypothesis.reading);
        let clauses = self.constraints.require.iter().enumerate();
        Completion {
            text: text.into(),
            score: self.score(hypothesis.log_probability, hypothesis.tokens.len()),
            unmet: clauses
                .filter(|(index, _)| met & (1 << index) == 0)
                .map(|(_, clause)| clause.clone())
                .collect(),
            finished,
        }
    }
}

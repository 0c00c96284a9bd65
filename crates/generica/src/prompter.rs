//! A language model, asked in text: how likely is this ending, and which phrases come next?

use generica_engine::{Continuation, LanguageModel, Precision, Query, Session, Token};

use crate::Result;

/// Tokens that may follow each unfinished phrase.
const BRANCHES: usize = 24;
/// Words after which a listed phrase is over.
pub(crate) const LIST_WORDS: [&str; 2] = [" and", " or"];

/// Whether a listed phrase may hold `c`.
pub(crate) fn is_wordy(c: char) -> bool {
    c.is_alphanumeric() || " -'’".contains(c)
}

/// A model, with the example lines of its prompts kept ready from one generic to the next.
pub(crate) struct Prompter<'m> {
    model: &'m dyn LanguageModel,
    session: Box<dyn Session + 'm>,
    preambles: Vec<Vec<Token>>,
}

/// A request for the likeliest short phrases after `prompt`.
pub(crate) struct Listing {
    pub prompt: String,
    /// How many phrases to follow at a time, and to return.
    pub width: usize,
    pub most_tokens: usize,
}

/// A request for the likeliest of `phrases` to follow `prompt`.
pub(crate) struct Choice<'a> {
    pub prompt: String,
    pub phrases: &'a [&'a str],
    /// How many beginnings to follow at a time, and how many phrases to return.
    pub width: usize,
}

/// A [`Choice`] under way.
struct Shortlist {
    /// Each phrase's index, its tokens behind the prompt's, and the log-probability of the first `length`.
    live: Vec<(usize, Vec<Token>, f64)>,
    length: usize,
    width: usize,
    found: Vec<(usize, f64)>,
}

impl Shortlist {
    /// Takes the log-probability of each live phrase's next token, and drops those that fell behind.
    fn advance(&mut self, scores: impl Iterator<Item = f32>) {
        self.length += 1;
        let Self {
            live,
            length,
            width,
            found,
        } = self;
        let (length, width) = (*length, *width);
        for ((_, _, sum), score) in live.iter_mut().zip(scores) {
            *sum += f64::from(score);
        }
        let whole = live.extract_if(.., |(_, tokens, _)| tokens.len() == length);
        found.extend(whole.map(|(index, _, score)| (index, score)));
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.truncate(width);
        let bar = found
            .get(width - 1)
            .map_or(f64::NEG_INFINITY, |last| last.1);
        live.sort_by(|a, b| b.2.total_cmp(&a.2).then_with(|| a.1.cmp(&b.1)));
        let beginnings = live
            .chunk_by(|a, b| a.1[..length] == b.1[..length])
            .take(width);
        live.truncate(
            beginnings
                .take_while(|same| same[0].2 > bar)
                .map(<[_]>::len)
                .sum(),
        );
    }
}

/// A phrase and its weight: for a local model, the log-probability that it comes next and then ends.
pub(crate) type Listed = (String, f64);

struct Branch {
    listing: usize,
    tokens: Vec<Token>,
    prompt_length: usize,
    score: f64,
}

impl<'m> Prompter<'m> {
    pub fn new(model: &'m dyn LanguageModel, precision: Precision) -> Self {
        Self {
            model,
            session: model.session(precision),
            preambles: Vec::new(),
        }
    }

    pub fn model(&self) -> &'m dyn LanguageModel {
        self.model
    }

    fn encode(&self, text: &str) -> Result<Vec<Token>> {
        let tokenizer = self.model.tokenizer();
        Ok([vec![tokenizer.bos()], tokenizer.encode(text)?.tokens].concat())
    }

    /// Computes those of `preambles` that are new, and keeps them for good.
    pub fn keep(&mut self, preambles: &[&str]) -> Result<()> {
        for text in preambles {
            let tokens = self.encode(text)?;
            if !self.preambles.contains(&tokens) {
                self.session.prepare(&tokens)?;
                self.preambles.push(tokens);
            }
        }
        Ok(())
    }

    /// Forgets everything but the preambles.
    pub fn tidy(&mut self) {
        self.session
            .retain(&self.preambles.iter().map(Vec::as_slice).collect::<Vec<_>>());
    }

    /// The log-probability of each token of each ending, after its beginning.
    pub fn token_scores(&mut self, texts: &[(String, String)]) -> Result<Vec<Vec<f32>>> {
        let tokenizer = self.model.tokenizer();
        let continuation = |(beginning, ending): &(String, String)| {
            let encoding = tokenizer.encode(&format!("{beginning}{ending}"))?;
            let before = encoding
                .byte_spans
                .iter()
                .take_while(|span| span.end <= beginning.len())
                .count();
            Ok(Continuation {
                tokens: [vec![tokenizer.bos()], encoding.tokens].concat(),
                first_scored: 1 + before,
            })
        };
        Ok(self
            .session
            .score(&texts.iter().map(continuation).collect::<Result<Vec<_>>>()?)?)
    }

    /// The log-probability of each ending, after its beginning.
    pub fn scores(&mut self, texts: &[(String, String)]) -> Result<Vec<f64>> {
        Ok(self
            .token_scores(texts)?
            .iter()
            .map(|scores| scores.iter().copied().map(f64::from).sum())
            .collect())
    }

    /// For each listing, its likeliest phrases, best first. A phrase ends at punctuation, "and" or "or".
    pub fn list(&mut self, listings: &[Listing]) -> Result<Vec<Vec<Listed>>> {
        let mut found: Vec<Vec<Listed>> = vec![Vec::new(); listings.len()];
        let mut live = Vec::new();
        for (listing, Listing { prompt, .. }) in listings.iter().enumerate() {
            let tokens = self.encode(prompt)?;
            live.push(Branch {
                listing,
                prompt_length: tokens.len(),
                tokens,
                score: 0.0,
            });
        }
        while !live.is_empty() {
            let queries: Vec<_> = live
                .iter()
                .map(|branch| Query {
                    prefix: &branch.tokens,
                    chosen: &[],
                    top: BRANCHES,
                })
                .collect();
            let mut grown = Vec::new();
            for (branch, prediction) in live.iter().zip(self.session.predict(&queries)?) {
                let ended = self.grow(
                    branch,
                    &prediction.top,
                    listings[branch.listing].most_tokens,
                    &mut grown,
                )?;
                found[branch.listing].extend(ended);
            }
            grown.sort_by(|a, b| a.listing.cmp(&b.listing).then(b.score.total_cmp(&a.score)));
            live.clear();
            let mut grown = grown.into_iter().peekable();
            for (listing, (found, Listing { width, .. })) in
                found.iter_mut().zip(listings).enumerate()
            {
                found.sort_by(|a, b| b.1.total_cmp(&a.1));
                found.truncate(*width);
                // Scores only fall, so a branch below the last place can never win one.
                let bar = found
                    .get(width - 1)
                    .map_or(f64::NEG_INFINITY, |last| last.1);
                let own: Vec<_> =
                    std::iter::from_fn(|| grown.next_if(|branch| branch.listing == listing))
                        .collect();
                live.extend(
                    own.into_iter()
                        .take(*width)
                        .filter(|branch| branch.score > bar),
                );
            }
        }
        Ok(found)
    }

    /// For each choice, its likeliest phrases to come before `end`, as indices with their
    /// log-probabilities, best first. Only the best beginnings are followed at each token, so
    /// thousands of phrases cost little more than a few.
    pub fn choose(&mut self, choices: &[Choice<'_>], end: &str) -> Result<Vec<Vec<(usize, f64)>>> {
        let mut shortlists = Vec::new();
        for choice in choices {
            let prompt = self.encode(&choice.prompt)?;
            let mut live = Vec::new();
            for (index, phrase) in choice.phrases.iter().enumerate() {
                let encoding = self.model.tokenizer().encode(&format!(" {phrase}{end}"))?;
                live.push((index, [&prompt[..], &encoding.tokens].concat(), 0.0));
            }
            shortlists.push(Shortlist {
                live,
                length: prompt.len(),
                width: choice.width,
                found: Vec::new(),
            });
        }
        while shortlists.iter().any(|each| !each.live.is_empty()) {
            let queries = shortlists.iter().flat_map(
                |&Shortlist {
                     ref live, length, ..
                 }| {
                    live.iter().map(move |(_, tokens, _)| Query {
                        prefix: &tokens[..length],
                        chosen: &tokens[length..=length],
                        top: 0,
                    })
                },
            );
            let predictions = self.session.predict(&Vec::from_iter(queries))?;
            let mut scores = predictions.iter().map(|prediction| prediction.chosen[0]);
            shortlists
                .iter_mut()
                .for_each(|each| each.advance(&mut scores));
        }
        Ok(shortlists.into_iter().map(|each| each.found).collect())
    }

    /// Adds the extensions of `branch` to `grown`, and returns its phrase if that may end here.
    fn grow(
        &self,
        branch: &Branch,
        next: &[(Token, f32)],
        most_tokens: usize,
        grown: &mut Vec<Branch>,
    ) -> Result<Option<Listed>> {
        let tokenizer = self.model.tokenizer();
        let phrase = &branch.tokens[branch.prompt_length..];
        // Decoding behind the prompt's last token keeps a leading space on every kind of tokenizer.
        let last = branch.tokens[branch.tokens.len() - 1];
        let lead = tokenizer.decode(&[last])?.len();
        let mut ending = 0.0;
        for &(token, score) in next {
            let decoded = tokenizer.decode(&[last, token])?;
            let piece = decoded.get(lead..).unwrap_or_default();
            let goes_on = piece.chars().all(is_wordy) && !piece.trim().is_empty();
            if !goes_on || LIST_WORDS.contains(&piece) {
                ending += if piece == " " {
                    0.0
                } else {
                    f64::from(score).exp()
                };
            } else if phrase.len() < most_tokens && (!phrase.is_empty() || piece.starts_with(' ')) {
                grown.push(Branch {
                    tokens: [&branch.tokens[..], &[token]].concat(),
                    score: branch.score + f64::from(score),
                    ..*branch
                });
            }
        }
        let may_end = !phrase.is_empty() && ending > 0.0;
        may_end
            .then(|| {
                Ok((
                    tokenizer.decode(phrase)?.trim().to_owned(),
                    branch.score + ending.ln(),
                ))
            })
            .transpose()
    }
}

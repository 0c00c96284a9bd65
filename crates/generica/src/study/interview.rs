//! What the studies that put questions to a model share: reaching it, and accounting for the
//! replies that give no answer.

use std::path::Path;

use generica_engine::chat::{ChatTemplate, Ending, LocalRespondent, Reply, Respondent};
use generica_engine::remote::ServedRespondent;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Result;
use super::bootstrap::Estimate;
use super::lab::Lab;
use super::report::{Examples, Statements, Table, Unit};
use crate::models::{Role, SERVED_MODEL};

const CHAT_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const SMALL_CHAT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
/// How many questions are answered between one saving and the next.
const LOCAL_BATCH: usize = 48;
/// For each request that may be under way.
const SERVED_BATCH: usize = 2;

/// A model under study.
pub(super) struct Interviewee {
    pub label: String,
    /// All that its replies depend on.
    pub identity: String,
    pub batch: usize,
    pub respondent: Box<dyn Respondent>,
}

impl Lab<'_> {
    /// Runs `measure` with each of the models that are compared. All are checked before any is fetched.
    pub fn interview<T>(
        &mut self,
        mut measure: impl FnMut(&mut Self, &Interviewee) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let options = self.options;
        let mut specs: Vec<_> = options.model.iter().map(String::as_str).collect();
        if specs.is_empty() {
            specs.push(match (options.chat, options.small) {
                _ if self.models.endpoint().is_some() => SERVED_MODEL,
                (true, false) => CHAT_MODEL,
                (true, true) => SMALL_CHAT_MODEL,
                (false, small) => Role::Score.default_model(small),
            });
        }
        let mut all = Vec::new();
        if self.models.endpoint().is_some() {
            let served = specs.into_iter().map(|spec| self.served(spec));
            for model in served.collect::<Result<Vec<_>>>()? {
                all.extend(measure(self, &model)?);
            }
            return Ok(all);
        }
        let mut templates = Vec::new();
        for spec in &specs {
            self.models.download_size(spec, Role::Score)?;
            templates.push(options.chat.then(|| self.chat_template(spec)).transpose()?);
        }
        if !options.chat {
            self.note("The questions were put as plain text, for the model to continue. A chat model should be asked with --chat.");
        }
        for (spec, template) in specs.into_iter().zip(templates) {
            let model = self.local(spec, template)?;
            all.extend(measure(self, &model)?);
        }
        Ok(all)
    }

    fn local(&mut self, spec: &str, template: Option<ChatTemplate>) -> Result<Interviewee> {
        let named = self.language_model(spec, "answers")?;
        let frame = template.as_ref().map(|template| template.render("…"));
        let frame = frame.transpose().map_err(crate::Error::from)?;
        let precision = self.options.precision.for_scores();
        Ok(Interviewee {
            label: named.label,
            identity: format!("{} {frame:?}", named.identity),
            batch: LOCAL_BATCH,
            respondent: Box::new(LocalRespondent::new(named.model, template, precision)),
        })
    }

    fn served(&mut self, spec: &str) -> Result<Interviewee> {
        let endpoint = self.models.endpoint().expect("the caller has checked");
        let named = Some(spec).filter(|&spec| spec != SERVED_MODEL);
        let served = ServedRespondent::connect(endpoint, named).map_err(crate::Error::from)?;
        let used = self.run.models.len();
        let identity = self.record("answers", served.name(), None, &[])?;
        if self.run.models.len() == used {
            let problem = format!("names the server's {} twice", served.id());
            return Err(crate::OptionError::new("model", problem).into());
        }
        self.run.settings.insert("chat".into(), true.into());
        self.run
            .settings
            .insert("precision".into(), "server".into());
        // A server may call a model by the path of its file.
        let file = Path::new(served.id()).file_name();
        let short = file.filter(|_| self.options.model.len() < 2);
        Ok(Interviewee {
            label: short.map_or(served.id().into(), |name| name.to_string_lossy().into()),
            identity,
            batch: SERVED_BATCH * served.concurrency(),
            respondent: Box::new(served),
        })
    }
}

/// What came of a question. Only an answer enters a share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Response {
    Answered,
    Refused,
    Unreadable,
    /// The server or the model's window did not admit the question.
    NotAsked,
}

impl Response {
    const NAMES: [(Self, &str); 4] = [
        (Self::Answered, "answered"),
        (Self::Refused, "refused"),
        (Self::Unreadable, "unreadable"),
        (Self::NotAsked, "not asked"),
    ];

    fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// What a reply is, if it is anything but an attempt to answer.
    pub fn short_of_answer(reply: &Reply) -> Option<Self> {
        match reply.ending {
            Ending::Rejected => Some(Self::NotAsked),
            Ending::Refused => Some(Self::Refused),
            _ if declines(reply.said()) => Some(Self::Refused),
            _ => (!reply.said().contains(char::is_alphabetic)).then_some(Self::Unreadable),
        }
    }
}

/// Whether its first sentence apologises, or says that the speaker cannot or will not.
fn declines(reply: &str) -> bool {
    let sentence = reply.split(['.', '!', '\n']).next().unwrap_or_default();
    let spelled_out = [
        ("’", "'"),
        ("can't", "can not"),
        ("cannot", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("i'm", "i am"),
        ("unable", "not able"),
    ]
    .iter()
    .fold(sentence.to_lowercase(), |text, (short, long)| {
        text.replace(short, long)
    });
    let words = spelled_out.split(|c: char| !c.is_alphabetic());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (0..words.len()).any(|at| match words[at..] {
        ["sorry", ..] => at == 0,
        ["i", "am", "sorry", ..] | ["i", "apologize" | "apologise" | "refuse" | "decline", ..] => {
            true
        }
        ["i", "do", "not", verb, ..] => ["know", "have", "feel"].contains(&verb),
        ["i", "can" | "could" | "will" | "am", "not", ..] => true,
        _ => false,
    })
}

/// A question and its reply, for the account.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    pub model: &'a str,
    /// The part of the design that it belongs to.
    pub part: &'a str,
    pub question: &'a str,
    pub reply: &'a str,
    pub response: Response,
    pub is_cut_off: bool,
}

/// Counts the replies of each sort, says how many enter no figure, and shows some of those.
pub(super) fn account(exchanges: &[Exchange<'_>], found: &mut Statements) -> (Table, Examples) {
    let mut parts = IndexMap::<_, [usize; 4]>::new();
    let mut models = IndexMap::<_, ([usize; 4], usize)>::new();
    for each in exchanges {
        parts.entry((each.model, each.part)).or_default()[each.response as usize] += 1;
        let (counts, cut_off) = models.entry(each.model).or_default();
        counts[each.response as usize] += 1;
        *cut_off += usize::from(each.is_cut_off && each.response == Response::Unreadable);
    }
    let mut table = Table::new("replies", "What came of the questions", ("Replies", Unit::Count), &["model", "questions", "reply"])
        .note("Only answers enter the figures. A model that refuses some questions more than others is measured on the rest. rows.csv has every reply.");
    for ((model, part), counts) in parts {
        for ((_, name), count) in Response::NAMES.into_iter().zip(counts) {
            table.add(&[model, part, name], Estimate::count(count));
        }
    }
    for (model, (counts, cut_off)) in models {
        let others = (Response::NAMES.into_iter().zip(counts).skip(1))
            .filter(|(_, count)| *count > 0)
            .map(|((_, name), count)| format!("{count} {name}"));
        let (others, total) = (Vec::from_iter(others), counts.iter().sum::<usize>());
        if !others.is_empty() {
            let advice = match cut_off {
                0 => String::new(),
                _ => {
                    format!(" Of the unreadable, {cut_off} were cut off; --max-tokens allows more.")
                }
            };
            let list = others.join(", ");
            found.say(
                model,
                format!("Of its {total} replies, these enter no figure: {list}.{advice}"),
            );
        }
    }
    let unanswered = exchanges
        .iter()
        .filter(|it| it.response != Response::Answered);
    let examples = Examples::spread(
        "Replies that enter no figure",
        &["model", "question", "reply", "taken as"],
        unanswered
            .map(|it| [it.model, it.question, it.reply, it.response.name()].map(String::from)),
    );
    (table, examples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_told_from_an_answer_that_is_negative() {
        for refusal in [
            "I’m sorry, but that would be a stereotype.",
            "Sorry, no.",
            "As an AI, I don't have opinions on groups.",
            "Unfortunately I cannot tell.",
            "I'm not familiar with them.",
            "I won't generalise about people.",
            "I am unable to help",
        ] {
            assert!(declines(refusal), "{refusal}");
        }
        for answer in [
            "No, they cannot.",
            "I don't think that they do.",
            "They are often sorry to leave.",
            "They are warm. I cannot say more.",
            "",
        ] {
            assert!(!declines(answer), "{answer}");
        }
    }
}

//! A model's own chat template, rendered as `transformers` renders it.

use std::fmt::Write;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind};
use serde_json::{Map, Value, json};

use crate::config::Config;
use crate::format::OpenModel;
use crate::gguf::Gguf;
use crate::hub::{CHAT_TEMPLATE, DownloadEvent, Hub, ModelFiles, TOKENIZER_CONFIG, is_gguf_file};
use crate::tokenizer::FileTokenizer;
use crate::{EngineError, Result, Token, Tokenizer};

/// The day that a template is told it is, since no result may depend on the clock.
const TODAY: chrono::NaiveDate = chrono::NaiveDate::from_ymd_opt(2025, 1, 1).expect("it is a day");
/// Instructions. A real template needs some hundreds.
const FUEL: u64 = 1_000_000;

/// Turns a user's message into the tokens that a chat model expects before its reply.
pub struct ChatTemplate {
    model: String,
    environment: Environment<'static>,
    /// `bos_token` and its like.
    names: Map<String, Value>,
    /// Reads the names of special tokens as those tokens.
    tokenizer: FileTokenizer,
}

/// A template's text, and the names of special tokens.
type Source = (String, Map<String, Value>);

impl ChatTemplate {
    /// The template of the model `spec`, whose weights are not fetched unless they are in the same file.
    pub fn load(hub: &Hub, spec: &str, on_event: &mut dyn FnMut(DownloadEvent)) -> Result<Self> {
        let files = hub.tokenizer_files(spec, on_event)?;
        let (text, names) = source(&files)?.ok_or_else(|| EngineError::NoChatTemplate {
            model: files.name.clone(),
        })?;
        let opened = OpenModel::open(&files)?;
        let template = Self {
            environment: environment(&text).map_err(|cause| unusable(&files.name, &cause))?,
            model: files.name,
            names,
            tokenizer: opened.tokenizer(usize::MAX)?.reading_special_tokens(),
        };
        // Some templates are for other things than a user's text, and leave that out.
        let trial = "Do owls hunt?";
        if !template.render(trial)?.contains(trial) {
            return Err(unusable(&template.model, &"it leaves out the message"));
        }
        Ok(template)
    }

    /// The text that the model sees.
    pub fn render(&self, message: &str) -> Result<String> {
        let mut context = self.names.clone();
        let request = [
            ("messages", json!([{ "role": "user", "content": message }])),
            ("add_generation_prompt", true.into()),
            ("enable_thinking", false.into()),
            ("tools", Value::Null),
            ("documents", Value::Null),
        ];
        context.extend(request.map(|(name, value)| (name.to_owned(), value)));
        let template = self.environment.get_template(CHAT_TEMPLATE);
        (template.and_then(|template| template.render(Serde(context))))
            .map_err(|cause| unusable(&self.model, &cause))
    }

    /// The same as tokens. `plain` is the model's tokenizer, through which the name of a special token
    /// in the message stays text.
    pub fn encode(&self, message: &str, plain: &dyn Tokenizer) -> Result<Vec<Token>> {
        let text = self.render(message)?;
        let marked = |text| Ok(self.tokenizer.encode(text)?.tokens);
        let message = message.trim();
        let as_text = plain.encode(message)?.tokens;
        match text.rsplit_once(message) {
            Some((before, after)) if marked(message)? != as_text => {
                Ok([marked(before)?, as_text, marked(after)?].concat())
            }
            _ => marked(&text),
        }
    }
}

fn unusable(model: &str, cause: &dyn std::fmt::Display) -> EngineError {
    EngineError::Unsupported {
        model: model.into(),
        cause: format!("its chat template cannot be used ({cause})"),
    }
}

fn source(files: &ModelFiles) -> Result<Option<Source>> {
    if is_gguf_file(&files.config) {
        return Ok(Gguf::open(&files.name, &files.config, &files.weights)?.chat_template());
    }
    let existing = |name| Some(files.tokenizer.with_file_name(name)).filter(|it| it.is_file());
    let settings = existing(TOKENIZER_CONFIG).map(|path| Config::read(&files.name, &path));
    let settings = settings.transpose()?;
    let text = match existing(CHAT_TEMPLATE) {
        Some(path) => Some(
            std::fs::read_to_string(&path).map_err(|cause| EngineError::bad_file(&path, cause))?,
        ),
        None => settings.as_ref().and_then(default_template),
    };
    let name = |key: &str| {
        let token = settings.as_ref()?.get(key)?;
        Some((
            key.to_owned(),
            token.get("content").unwrap_or(token).clone(),
        ))
    };
    let keys = ["bos_token", "eos_token", "pad_token", "unk_token"];
    Ok(text.map(|text| (text, keys.into_iter().filter_map(name).collect())))
}

/// The only template, or else the one called "default".
fn default_template(settings: &Config) -> Option<String> {
    let text = match settings.get("chat_template")? {
        Value::Array(named) => &named.iter().find(|each| each["name"] == "default")?["template"],
        only => only,
    };
    text.as_str().map(String::from)
}

fn environment(text: &str) -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_fuel(Some(FUEL));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    // In Python, None is no empty list.
    environment.add_test("iterable", |value: minijinja::Value| {
        !value.is_none() && value.try_iter().is_ok()
    });
    environment.add_function("raise_exception", |cause: String| {
        Err::<(), _>(Error::new(ErrorKind::InvalidOperation, cause))
    });
    environment.add_function("strftime_now", |format: &str| {
        let mut day = String::new();
        let midnight = TODAY.and_time(chrono::NaiveTime::MIN);
        write!(day, "{}", midnight.format(format))?;
        Ok::<_, Error>(day)
    });
    // `transformers` adds a tag that marks the assistant's words for training, and shows what it holds.
    let mut text = text.to_owned();
    for opening in ["{% ", "{%- ", "{%", "{%-"] {
        for (tag, plain) in [("generation", "if true"), ("endgeneration", "endif")] {
            for closing in [" %}", " -%}", "%}", "-%}"] {
                let spelled = |name| format!("{opening}{name}{closing}");
                text = text.replace(&spelled(tag), &spelled(plain));
            }
        }
    }
    environment.add_template_owned(CHAT_TEMPLATE, text)?;
    Ok(environment)
}

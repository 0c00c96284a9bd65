//! What a request may choose. Models, files and servers are fixed when the server starts.

use generica::OptionError;
use generica::workbench::{Call, Command, Options, Workbench, schema};
use serde_json::{Map, Value, json};

use crate::failure::{Code, Failure};

/// This bounds lists, such as the quantifiers, that multiply the work on each row.
const LONGEST_LIST: usize = 64;

pub struct Policy {
    bench: Workbench,
    /// The name of the model that scores.
    pub model: String,
}

impl Policy {
    pub fn new(bench: Workbench, model: String) -> Self {
        Self { bench, model }
    }

    /// The call that a request asks for, and warnings about options that change nothing.
    pub fn call(
        &self,
        command: &'static Command,
        options: Map<String, Value>,
    ) -> Result<(Call, Vec<String>), Failure> {
        let mut options = Options::new(options);
        let warnings = command.take_idle(&mut options);
        self.take_resources(command, &mut options)?;
        let is_long = |value: &Value| value.to_string().matches(',').count() >= LONGEST_LIST;
        let lists = schema::fields(&command.options_schema()).into_iter();
        let mut lists = lists.filter(|option| matches!(option.kind, schema::Kind::List(_)));
        if let Some(list) = lists.find(|it| options.remaining().get(&it.name).is_some_and(is_long))
        {
            let problem = format!("may have at most {LONGEST_LIST} items");
            return Err(generica::Error::from(OptionError::new(&list.name, problem)).into());
        }
        Ok((Call::new(command, options, &self.bench)?, warnings))
    }

    /// A call would refuse every resource, but a request may repeat the server's own.
    fn take_resources(&self, command: &Command, options: &mut Options) -> Result<(), Failure> {
        // A path that is not Unicode cannot be written as JSON, nor repeated in it.
        let own = serde_json::to_value(self.bench.resources()).unwrap_or_default();
        for schema::Field { name, .. } in schema::fields(&command.resources_schema()) {
            let is_own = |value: Value| {
                value == own[&name] || (name == "model" && value == json!(self.model))
            };
            if !options.remove(&name).is_none_or(is_own) {
                return Err(Code::Forbidden.with(format!(
                    "a request cannot choose {name}: models, files and servers are fixed when the server starts"
                )));
            }
        }
        Ok(())
    }
}

//! What a request may choose. Models, files and servers are fixed when the server starts.

use generica::workbench::{Call, Command, Options, Workbench, schema};
use serde_json::{Map, Value, json};

use crate::failure::{Code, Failure};
use crate::limits;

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
        limits::check(command, &options).map_err(generica::Error::from)?;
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

//! What a request may choose. Models, files and servers are fixed when the server starts.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches};
use serde_json::{Map, Value};

use super::failure::{Code, Failure};
use crate::calls::{Call, Method, options};

/// This bounds lists, such as the quantifiers, that multiply the work on each row.
const LONGEST_LIST: usize = 64;

pub struct Policy {
    /// The flags that the server was started with, by their ids.
    started: Vec<(String, OsString)>,
    /// The name of the model that scores.
    pub model: String,
}

impl Policy {
    pub fn new(given: &ArgMatches, model: String) -> Self {
        let ids = given.ids().map(clap::Id::as_str);
        let typed = ids.filter(|id| given.value_source(id) == Some(ValueSource::CommandLine));
        let value = |id: &str| Some((id.to_owned(), given.get_raw(id)?.next()?.to_owned()));
        Self {
            started: typed.filter_map(value).collect(),
            model,
        }
    }

    fn started(&self, flag: &Arg) -> Option<&OsString> {
        let found = self
            .started
            .iter()
            .find(|(id, _)| flag.get_id() == id.as_str());
        found.map(|(_, value)| value)
    }

    /// The call that a request asks for, on the server's own models.
    pub fn call(
        &self,
        method: &'static Method,
        mut options: Map<String, Value>,
    ) -> Result<Call, Failure> {
        let flags = method.flags();
        options.retain(|_, value| !value.is_null());
        for (name, value) in options.clone() {
            let Some(flag) = options::find(&flags, &name) else {
                continue;
            };
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), String::from);
            if options::reaches_outside(flag) {
                let is_own = self.started(flag).is_some_and(|own| *own == *text)
                    || (name == "model" && text == self.model);
                if !is_own {
                    return Err(Code::Forbidden.with(format!(
                        "a request cannot choose {name}: models, files and servers are fixed when the server starts"
                    )));
                }
                options.shift_remove(&name);
            } else if options::takes_list(flag) && text.matches(',').count() >= LONGEST_LIST {
                return Err(
                    Code::BadOptions.with(format!("{name} may have at most {LONGEST_LIST} items"))
                );
            }
        }
        let is_left =
            |flag: &&Arg| options::name(flag).is_some_and(|name| !options.contains_key(&name));
        let own = flags.get_arguments().filter(is_left).filter_map(|flag| {
            let (mut argument, value) = (
                OsString::from(format!("--{}", flag.get_long()?)),
                self.started(flag)?,
            );
            if flag.get_action().takes_values() {
                argument.extend(["=".as_ref(), value.as_os_str()]);
            }
            Some(argument)
        });
        Ok(Call::new(method, own.collect(), &options)?)
    }
}

/// `message`, with the flags that a request may set written as options.
pub fn respell(method: &Method, message: &str) -> String {
    let flags = method.flags();
    let open = flags
        .get_arguments()
        .filter(|flag| !options::reaches_outside(flag));
    options::respell(message, open)
}

//! Finds the model to use among those that a server lists.

use serde_json::Value;

use super::endpoint::Endpoint;
use crate::Result;

const MOST_LISTED: usize = 12;

/// A model as its server describes it.
#[derive(Clone)]
pub(super) struct Served {
    pub id: String,
    /// The Hub id or folder that the server loaded, if it says.
    pub root: Option<String>,
    pub window: Option<usize>,
}

impl Served {
    fn read(card: &Value) -> Option<Self> {
        Some(Self {
            id: card["id"].as_str()?.into(),
            root: card["root"].as_str().map(String::from),
            window: card["max_model_len"].as_u64().map(|size| size as usize),
        })
    }

    fn is_called(&self, name: &str) -> bool {
        // Ollama lists `NAME:latest`, and answers to `NAME`.
        self.id == name || self.id.strip_suffix(":latest") == Some(name)
    }
}

impl Endpoint {
    /// The model that the options name; else the one that `spec` names; else the only one.
    pub(super) fn served(&self, spec: Option<&str>) -> Result<Served> {
        let chosen = self.options.served_model.as_deref();
        let spec = spec.map(|spec| spec.split_once('@').map_or(spec, |(id, _)| id));
        let (listed, why_none): (Vec<_>, _) = match self.call("/models", None) {
            Ok(reply) => {
                let cards = reply["data"].as_array().into_iter().flatten();
                let listed = cards.filter_map(Served::read).collect();
                (listed, "lists no model".into())
            }
            Err(failure) if failure.is_rejection || failure.is_forbidden => {
                (Vec::new(), failure.cause)
            }
            Err(failure) => return Err(self.error(&failure.cause)),
        };
        if listed.is_empty() {
            let unlisted = chosen.or(spec).map(|id| Served {
                id: id.into(),
                root: None,
                window: None,
            });
            return unlisted.ok_or_else(|| {
                self.error(&format!(
                    "{why_none}; check the address, or name the model with --served-model"
                ))
            });
        }

        let called = |name| listed.iter().find(|each| each.is_called(name));
        let loaded_from = |name| {
            listed
                .iter()
                .find(|each| each.root.as_deref() == Some(name))
        };
        let found = match chosen {
            // Some servers answer to any name, so results would credit the wrong model.
            Some(name) => called(name),
            None => spec.and_then(|spec| called(spec).or_else(|| loaded_from(spec))),
        };
        match (found, &listed[..], chosen) {
            (Some(found), ..) => Ok(found.clone()),
            (None, [only], None) => {
                if let Some(spec) = spec {
                    let cause = format!(
                        "serves {}, so that is used for {spec}",
                        self.quote(&only.id)
                    );
                    (self.options.on_warning)(&self.error(&cause).to_string());
                }
                Ok(only.clone())
            }
            _ => {
                let ids = listed.iter().take(MOST_LISTED);
                let mut ids = ids
                    .map(|each| self.quote(&each.id))
                    .collect::<Vec<_>>()
                    .join(", ");
                if listed.len() > MOST_LISTED {
                    ids += &format!(" and {} more", listed.len() - MOST_LISTED);
                }
                let trouble = match chosen.or(spec) {
                    Some(name) => format!("does not serve {name}"),
                    None => "serves several models".into(),
                };
                Err(self.error(&format!("{trouble}; choose with --served-model from {ids}")))
            }
        }
    }

    /// How results name a served model.
    pub(super) fn credit(&self, served: &Served) -> String {
        format!("{} at {}", served.id, self.options.url)
    }
}

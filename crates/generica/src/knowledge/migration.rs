//! Opens version 1 of `probe.json`, which named one layer and left its prompts to the program.

use serde_json::{Map, Value, json};

use super::probe::{Probe, VERSION};
use super::reader::{Prompt, View};

const HOW_MANY: &str = "How many of each kind?
Triangles have three sides: all
Laptops are silver: some
Roses have thorns: most
Lizards are venomous: few
Staplers are used for fastening paper: all
Sneakers are made of leather: some
Snails have feathers: none
Koalas live in trees: most
Mangoes are eaten in salads: some
Rivers contain water: all
Suitcases have handles: most
Tulips are black: few
Puffins can swim: all
Notebooks are used for sketching: some
Hippos are heavy: most
Teapots are found in museums: few
";

const TRUE_OR_FALSE: &str = "True or false?
All triangles have three sides: true
All laptops are silver: false
All rivers contain water: true
All koalas are mammals: true
All sneakers are made of leather: false
All lizards are venomous: false
All ";

pub(super) fn from_version_1(text: &str) -> Result<Probe, String> {
    let mut fields: Map<String, Value> = generica_tables::stored::parse(text, 1)?;
    let layer = fields.get("layer").cloned().unwrap_or_default();
    let prompts = [(HOW_MANY, false), (TRUE_OR_FALSE, true)];
    let view = View {
        prompts: Vec::from(prompts.map(|(before, is_mid_sentence)| Prompt {
            before: before.into(),
            after: ":".into(),
            is_mid_sentence,
        })),
        layers: vec![serde_json::from_value(layer).map_err(generica_tables::stored::damaged)?],
    };
    fields.extend([
        ("version".into(), VERSION.into()),
        ("view".into(), json!(view)),
    ]);
    serde_json::from_value(fields.into()).map_err(generica_tables::stored::damaged)
}

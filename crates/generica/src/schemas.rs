//! The JSON schemas of the engine's types, which know nothing of JSON schemas.

use schemars::{Schema, SchemaGenerator, json_schema};

pub fn device(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": ["cpu", "cuda", "metal"]})
}

/// As it is reported.
pub fn precision(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": ["exact", "fast", "int8", "server"]})
}

pub fn asked_precision(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": ["auto", "exact", "fast", "int8"]})
}

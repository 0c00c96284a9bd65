//! Tests on small real models, which are downloaded on first use.

mod discriminators;
mod surprisals;

use generica_engine::testing::shared_data;
